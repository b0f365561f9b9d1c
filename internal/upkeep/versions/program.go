package versions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"pantheon/internal/home"
	"pantheon/internal/warning"
)

// record is what is stored about a program, in its folder under the home's agents folder.
type record struct {
	// Path is where the program was last found, and Installed what was there.
	Path      string `json:"path"`
	Installed Build  `json:"installed"`
	// Good is the last build that was shown to work.
	Good Build `json:"good"`
	// Copy is where that build is kept, within the folder. It is empty if the build cannot be kept.
	Copy      string `json:"copy,omitempty"`
	CopyStamp string `json:"copy_stamp,omitempty"`
	Failed    failed `json:"failed,omitzero"`
	// ModFailed is set if the good build has passed only by keys.
	ModFailed failed `json:"mod_failed,omitzero"`
}

// failed is the last self-test that a build did not pass.
type failed struct {
	Build Build     `json:"build"`
	Check string    `json:"check"`
	Fix   string    `json:"fix"`
	At    time.Time `json:"at"`
	// Pantheon is the stamp of the program that ran the test. A newer one may work with that build.
	Pantheon string `json:"pantheon"`
	// KeysOnlyPersona is set if the build has failed by keys, and the mod was not tried because this persona rules it out.
	KeysOnlyPersona string `json:"keys_only_persona,omitempty"`
}

// stands reports whether another test of a build would only repeat this failure.
func (f failed) stands(build Build, pantheon string) bool {
	return f.Build == build && f.Pantheon == pantheon && time.Since(f.At) < retestAfter
}

// program is one configured command. Its methods need mu, which is held while the program is run or copied.
type program struct {
	dir string
	// saved is the record as it was last saved, for those who must not wait for mu.
	saved atomic.Pointer[record]

	mu sync.Mutex
	record
	inspectedAt time.Time
	reviewed    Build     // what was installed at the last review
	retryAt     time.Time // of a self-test that could not be run
}

func openProgram(dir string) *program {
	p := &program{dir: dir}
	p.record, _ = p.file().Read() // a damaged record only makes the installed version count as the first
	p.saved.Store(new(p.record))
	return p
}

func (p *program) file() home.File[record] {
	return home.File[record](filepath.Join(p.dir, "versions.json"))
}

func (p *program) hasGood() bool { return p.Good != Build{} }

func (p *program) save() error {
	p.saved.Store(new(p.record))
	if err := os.MkdirAll(p.dir, 0o700); err != nil {
		return err
	}
	return p.file().Write(p.record)
}

// inspect finds out what is installed. A file that changes without a new version, such as an edited wrapper, needs no test.
func (p *program) inspect(ctx context.Context, use Use, limit time.Duration) error {
	stamp := home.StampOf(use.Installed)
	found := Build{Version: versionOf(ctx, use.Installed, use.Env, limit), Stamp: stamp}
	p.inspectedAt = time.Now()
	if ctx.Err() != nil || found == p.Installed && use.Installed == p.Path {
		return ctx.Err()
	}
	p.Path = use.Installed
	p.Installed = found
	if found.Version != "" && found.Version == p.Good.Version {
		return p.accept(ctx, use, p.ModFailed)
	}
	if kept := p.keptPath(); kept != "" && isScript(kept) && versionOf(ctx, kept, use.Env, limit) != p.Good.Version {
		p.Copy = "" // the script only leads to the program, which has been replaced
	}
	return p.save()
}

// accept makes the installed build the good one, and keeps a copy of it if the program works from another path.
// modFailed is zero unless the mod is known to fail with the build's version.
func (p *program) accept(ctx context.Context, use Use, modFailed failed) error {
	var keepErr error
	kept := ""
	if use.Agent.Traits().Keepable {
		kept, keepErr = keep(p.Path, p.dir, p.Installed)
	}
	if errors.Is(keepErr, errReplaced) {
		return nil // the next inspection finds the new build
	}
	if kept != "" && versionOf(ctx, filepath.Join(p.dir, kept), use.Env, longWait) != p.Installed.Version {
		kept = ""
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	p.Good = p.Installed
	p.Failed = failed{}
	p.ModFailed = modFailed
	p.Copy = kept
	p.CopyStamp = fileStamp(filepath.Join(p.dir, kept))
	return errors.Join(keepErr, p.save())
}

// keptPath returns the path of the good build's copy. It returns "" if there is none, or if the copy has changed, as a
// hard link does when the installed file is overwritten in place.
func (p *program) keptPath() string {
	path := filepath.Join(p.dir, p.Copy)
	if p.Copy == "" || fileStamp(path) != p.CopyStamp {
		return ""
	}
	return path
}

func (p *program) choice(use Use) Choice {
	choice := Choice{Program: use.Installed, Version: p.Installed.Version, Failure: warning.Absent(warning.AgentVersion)}
	choice.Proven = p.hasGood() && p.Installed == p.Good
	if kept := p.keptPath(); kept != "" {
		choice.Program = p.Path
		choice.Kept = home.KeptProgram{Path: kept, Stamp: p.Good.Stamp}
		choice.Version = p.Good.Version
		choice.Proven = true
	}
	if p.Failed.Build == p.Installed && p.Failed.Check != "" {
		choice.Failure = p.failure()
	}
	if p.ModFailed.Check != "" && p.ModFailed.Build.Version == choice.Version {
		choice.WhyKeys = fmt.Sprintf("%s %s fails the self-test at %s", use.Agent.Traits().Title, choice.Version, p.ModFailed.Check)
	}
	return choice
}

func (p *program) failure() warning.Warning {
	consequence := "No copy of an earlier version could be kept, so the running sessions have theirs only until they restart."
	if p.keptPath() != "" {
		consequence = fmt.Sprintf("It is held back: the personas go on with %s, also after a restart, until a newer version passes.", p.Good.Version)
	}
	problem := fmt.Sprintf("%s is now %s, which fails the self-test at %s.", p.Path, cmp.Or(p.Installed.Version, "a version that does not run"), p.Failed.Check)
	if persona := p.Failed.KeysOnlyPersona; persona != "" {
		problem += fmt.Sprintf(` Keys must work, because %s has delivery = "keys".`, persona)
	}
	return warning.New(warning.AgentVersion, problem, consequence+" "+p.Failed.Fix+" `pantheon doctor --selftest` has the details.")
}
