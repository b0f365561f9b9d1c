package harness

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pantheon/internal/config"
	"pantheon/internal/cron"
)

// DefaultName is the name of a persona for which neither the workspace nor the tokens give one.
const DefaultName = "assistant"

// noTask matches a line of a checklist that asks for nothing: an empty line or item, a heading, a comment or a fence.
// Both grep and Go read it. A no-break space and a byte order mark count as space.
const noTask = "^([-*+[:space:]]|\u00a0|\ufeff|[[]( |x|X|\u00a0)?])*(<!--.*-->|```[a-z]*)?[[:space:]]*$|^([[:space:]]|\u00a0|\ufeff)*#+([^#0-9].*)?$"

var (
	noTaskLine = regexp.MustCompile(noTask)
	zoneName   = regexp.MustCompile(`[A-Z][A-Za-z_]+(?:/[A-Z][A-Za-z_-]+)+|^UTC$`)
)

// Job is a job for a persona's configuration.
type Job struct {
	Name, Schedule, Prompt string
	When                   []string
}

// ChecklistJob returns a job that works through a checklist as often as OpenClaw does by default. While the list has no
// task, each run is skipped and costs no tokens.
func ChecklistJob(checklist string) Job {
	return Job{
		Name:     "heartbeat",
		Schedule: "@every 30m",
		Prompt: "Read " + checklist + " in your workspace, and do whatever in it is due now. Take up no task from an earlier conversation. " +
			"If there is nothing to report, answer HEARTBEAT_OK.",
		When: []string{"grep", "-qvE", noTask, checklist},
	}
}

// findOpenClaw returns the persona of an OpenClaw workspace. Many repositories have an AGENTS.md for coding agents, so
// that file is not enough.
func findOpenClaw(workspace string, isTaken func(name string) bool) (Found, bool) {
	file := func(name string) string { return findFile(workspace, name) }
	soul, rules, identity, user := file("SOUL.md"), file("AGENTS.md"), file("IDENTITY.md"), file("USER.md")
	p := Found{Checklist: file("HEARTBEAT.md"), isOpenClaw: true}
	if soul == "" && (rules == "" || identity == "" || p.Checklist == "" && user == "") {
		return Found{}, false
	}
	p.Definition = soul
	files := withoutEmpty([]string{rules, identity, user, file("TOOLS.md")})
	// The session reads its harness again after each edit, and a persona edits MEMORY.md all day. So that file joins the
	// harness only if AGENTS.md does not already point the persona to it.
	if memory := file("MEMORY.md"); memory != "" {
		if text, _ := config.ReadText(filepath.Join(workspace, rules)); strings.Contains(text, memory) {
			p.note("%s stays where it is, and the persona reads it as %s says.", memory, rules)
		} else {
			files = append(files, memory)
		}
	}
	if len(files) > 0 {
		p.Harness = files[0]
		p.MoreHarness = files[1:]
	}
	p.readIdentity(workspace, cmp.Or(identity, soul), isTaken)
	p.Timezone = ownersZone(filepath.Join(workspace, user))
	if p.Checklist != "" && !hasTasks(filepath.Join(workspace, p.Checklist)) {
		p.note("%s lists no task, so the job is skipped, at no cost, until it does.", p.Checklist)
	}
	return p, true
}

// readIdentity sets the names and the description. A name in another script is only the display name.
func (f *Found) readIdentity(workspace, file string, isTaken func(name string) bool) {
	identity, _ := readDocument(filepath.Join(workspace, file)) // Describe reports a file that cannot be read
	parts := nameParts(cmp.Or(labelled(identity.lines, "name", "이름"), introducedName("", identity)))
	var names []string
	for _, part := range parts[:min(len(parts), 2)] {
		names = append(names, slug(part))
	}
	// OpenClaw keeps each further agent in a folder workspace-NAME.
	if agent, isNamed := strings.CutPrefix(filepath.Base(workspace), "workspace-"); isNamed {
		names = append(names, slug(agent))
	}
	names = append(names, DefaultName)
	names = slices.DeleteFunc(names, func(name string) bool { return config.CheckName(name) != nil || isTaken(name) })
	f.Name = cmp.Or(append(names, "openclaw")...)
	if len(parts) > 0 && parts[0] != f.Name {
		f.DisplayName = parts[0]
	}
	f.Description = strings.Join(withoutEmpty([]string{
		labelled(identity.lines, "role", "creature", "역할", "정체"), labelled(identity.lines, "vibe", "분위기", "성격"),
	}), "; ")
}

// ownersZone returns the time zone that a USER.md names, or "".
func ownersZone(path string) string {
	user, _ := readDocument(path) // Describe reports a file that cannot be read
	zone := zoneName.FindString(labelled(user.lines, "timezone", "time zone", "시간대", "타임존"))
	if _, err := cron.Zone(zone); err != nil {
		return ""
	}
	return zone
}

func hasTasks(checklist string) bool {
	text, err := config.ReadText(checklist)
	return err != nil || slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool { return !noTaskLine.MatchString(line) })
}
