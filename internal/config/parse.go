package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"pantheon/internal/cron"
	"pantheon/internal/message/place"
)

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// parser checks a document and keeps the first mistake.
type parser struct {
	source    Source
	agents    []Abilities
	doc       document
	positions keyPositions
	secrets   secrets
	err       error
}

// Parse checks the source and returns its configuration. The only other files that it reads are the Telegram plugin's:
// a missing harness stops one persona, not all of them.
func (s Source) Parse(agents []Abilities) (*Config, error) {
	p := parser{source: s, agents: agents}
	p.doc, p.positions, p.err = decode(s.Path, s.Text)
	if p.err != nil {
		return nil, p.err
	}
	p.secrets, p.err = parseSecrets(s.SecretsPath, s.SecretsText)
	if p.err != nil {
		return nil, p.err
	}
	config := &Config{
		Workspace:    Resolve(filepath.Dir(s.Path), p.doc.Workspace),
		Location:     p.location(),
		Heartbeat:    p.heartbeat(),
		Upkeep:       p.upkeep(),
		UsageReserve: p.usageReserve(),
		KeepAwake:    *cmp.Or(p.doc.KeepAwake, new(true)),
		QuietHours:   p.quietHours(),
		WorkItem:     p.workItem(),
	}
	config.Chats = map[place.Service]Chat{
		place.Slack:    p.chat(place.Slack, p.doc.Slack),
		place.Telegram: p.chat(place.Telegram, p.doc.Telegram),
	}
	for _, arg := range p.doc.Transcribe {
		config.Transcribe = append(config.Transcribe, expandTilde(arg))
	}
	names := slices.SortedFunc(maps.Keys(p.doc.Personas), func(a, b string) int {
		return cmp.Or(p.positions.line("personas", a)-p.positions.line("personas", b), strings.Compare(a, b))
	})
	if len(names) == 0 {
		p.fail(0, "there is no [personas.NAME] table: add one, or remove the file and run `pantheon init`")
	}
	for _, name := range names {
		persona := p.persona(name, config.Workspace)
		persona.Bots = p.bots(persona, config.Chats)
		config.Personas = append(config.Personas, persona)
	}
	switchPluginsOff(config.Personas)
	p.checkBotsAreDistinct(config.Personas)
	p.checkRouter(config)
	if p.err != nil {
		return nil, p.err
	}
	return config, nil
}

func (p *parser) fail(line int, text string) {
	if p.err == nil {
		p.err = &Error{p.source.Path, line, text}
	}
}

// lineOf returns the line that sets a key for a persona, in its own table or else in the defaults, or 0.
func (p *parser) lineOf(name string, key []string) int {
	return cmp.Or(p.positions.line(slices.Concat([]string{"personas", name}, key)...), p.positions.line(slices.Concat([]string{"defaults"}, key)...))
}

// failAt reports a mistake at the line that sets a persona's key, or else at the persona's table.
func (p *parser) failAt(name string, key []string, text string) {
	p.fail(cmp.Or(p.lineOf(name, key), p.positions.line("personas", name)), text)
}

func (p *parser) location() *time.Location {
	location, err := cron.Zone(p.doc.Timezone)
	if err != nil {
		p.fail(p.positions.line("timezone"), err.Error())
	}
	return location
}

func (p *parser) persona(name, workspace string) Persona {
	own := p.doc.Personas[name]
	defaults := p.doc.Defaults
	if own.Agent != nil && *own.Agent != cmp.Or(inherit(nil, defaults.Agent), DefaultAgent) {
		// These defaults were written for another agent's program.
		defaults.Command = nil
		defaults.Args = nil
		defaults.Model = nil
	}
	persona := Persona{
		Name:           name,
		DisplayName:    cmp.Or(inherit(own.DisplayName, defaults.DisplayName), name),
		Description:    inherit(own.Description, defaults.Description),
		InitPrompt:     inherit(own.InitPrompt, defaults.InitPrompt),
		TrustWorkspace: p.doc.TrustWorkspace,
		Agent:          cmp.Or(inherit(own.Agent, defaults.Agent), DefaultAgent),
		Args:           inherit(own.Args, defaults.Args),
		Model:          inherit(own.Model, defaults.Model),
		PermissionMode: cmp.Or(inherit(own.PermissionMode, defaults.PermissionMode), DefaultPermissionMode),
		Timezone:       p.doc.Timezone,
		ReportTo:       inherit(own.ReportTo, defaults.ReportTo),
		Env:            p.env(name, defaults.Env, own.Env),
		Secrets:        p.grantedSecrets(name, inherit(own.Secrets, defaults.Secrets)),
	}
	persona.Can = p.abilities(persona)
	p.resolvePaths(&persona, workspace, own, defaults)
	syncTimezone(&persona)
	switch mode := inherit(own.SessionJobs, defaults.SessionJobs); mode {
	case "", "renew", "adopt":
		persona.AdoptJobs = mode == "adopt"
	default:
		p.failAt(name, []string{"session_jobs"}, fmt.Sprintf(`session_jobs %q is unknown: use "renew" or "adopt"`, mode))
	}
	p.conversation(&persona, own, defaults)
	p.adoptForReserve(&persona, inherit(own.SessionJobs, defaults.SessionJobs))
	persona.AutoMemory = p.autoMemory(name, inherit(own.AutoMemory, defaults.AutoMemory))
	persona.Delivery = p.delivery(name, inherit(own.Delivery, defaults.Delivery))
	persona.Joins = p.joins(name, inherit(own.WhileBusy, defaults.WhileBusy))
	persona.Progress = *cmp.Or(own.Progress, defaults.Progress, new(true))
	persona.Commands = p.menuCommands(name, own, defaults)
	persona.AutoChannels = p.autoChannels(name, inherit(own.AutoChannels, defaults.AutoChannels))
	p.channels(&persona, inherit(own.Channels, defaults.Channels))
	persona.Tools = p.tools(persona, own.Tools, defaults.Tools)
	persona.Limits = p.limits(name, own, defaults)
	p.check(persona)
	persona.Jobs = p.jobs(persona, inherit(own.Jobs, defaults.Jobs))
	p.checkAbilities(persona, own)
	return persona
}

// resolvePaths sets a persona's workspace, and the paths that are relative to it.
func (p *parser) resolvePaths(persona *Persona, workspace string, own, defaults section) {
	base := cmp.Or(workspace, filepath.Dir(p.source.Path))
	persona.Workspace = cmp.Or(Resolve(base, inherit(own.Workspace, defaults.Workspace)), workspace)
	harness := own.Harness
	if harness == nil {
		harness = defaults.Harness
	}
	for _, path := range textsOf(harness) {
		if persona.Harness == "" {
			persona.Harness = Resolve(persona.Workspace, path)
		} else {
			persona.MoreHarness = append(persona.MoreHarness, Resolve(persona.Workspace, path))
		}
	}
	persona.Definition = Resolve(persona.Workspace, inherit(own.Definition, defaults.Definition))
	for _, dir := range inherit(own.Dirs, defaults.Dirs) {
		if dir != "" {
			persona.Dirs = append(persona.Dirs, Resolve(persona.Workspace, dir))
		}
	}
	persona.Command = cmp.Or(inherit(own.Command, defaults.Command), persona.Agent)
	if strings.Contains(persona.Command, "/") {
		persona.Command = Resolve(persona.Workspace, persona.Command)
	}
}

// syncTimezone makes a persona's time zone and its agent's TZ variable agree. A valid TZ takes precedence.
func syncTimezone(persona *Persona) {
	if persona.Env["TZ"] == "" && persona.Timezone != "" {
		persona.Env["TZ"] = persona.Timezone // the session's own jobs follow the agent's clock
	}
	if _, err := cron.Zone(persona.Env["TZ"]); err == nil {
		persona.Timezone = persona.Env["TZ"]
	}
}

// workItem compiles work_item_pattern so that no id can start in the middle of a word.
func (p *parser) workItem() *regexp.Regexp {
	if p.doc.WorkItem == "" {
		return nil
	}
	unanchored := strings.TrimSuffix(strings.TrimPrefix(p.doc.WorkItem, "^"), "$")
	alone, aloneErr := regexp.Compile(p.doc.WorkItem)
	pattern, patternErr := regexp.Compile(`(?:^|\W)(` + unanchored + `)`)
	if aloneErr != nil || patternErr != nil || alone.MatchString("") {
		p.fail(p.positions.line("work_item_pattern"), "work_item_pattern must be a regular expression for an id, such as 'HAN-[0-9]+'")
		return nil
	}
	return pattern
}

func (p *parser) conversation(persona *Persona, own, defaults section) {
	persona.Memory = *cmp.Or(own.Memory, defaults.Memory, new(true))
	mode := inherit(own.Conversation, defaults.Conversation)
	switch {
	case mode == "per-thread" && own.SessionJobs != nil && !persona.AdoptJobs:
		p.failAt(persona.Name, []string{"session_jobs"}, `a session's jobs do not survive a change of conversation, so "per-thread" needs session_jobs = "adopt"`)
	case mode == "per-thread":
		persona.PerThread = true
		persona.AdoptJobs = true
	case mode != "" && mode != "shared":
		p.failAt(persona.Name, []string{"conversation"}, fmt.Sprintf(`conversation %q is unknown: use "shared" or "per-thread"`, mode))
	}
}

func (p *parser) autoMemory(name, written string) AutoMemory {
	mode := cmp.Or(AutoMemory(written), SharedAutoMemory)
	if !slices.Contains([]AutoMemory{SharedAutoMemory, OwnAutoMemory, NoAutoMemory}, mode) {
		p.failAt(name, []string{"auto_memory"}, fmt.Sprintf(`auto_memory %q is unknown: use "shared", "own" or "off"`, written))
	}
	return mode
}

// joins checks while_busy, and reports whether it lets a person's new message join their running turn.
func (p *parser) joins(name, written string) bool {
	if written != "" && written != "steer" && written != "queue" {
		p.failAt(name, []string{"while_busy"}, fmt.Sprintf(`while_busy %q is unknown: use "steer" or "queue"`, written))
	}
	return written != "queue"
}

func (p *parser) delivery(name, written string) Delivery {
	delivery := cmp.Or(Delivery(written), AutoDelivery)
	if delivery != AutoDelivery && delivery != KeysDelivery {
		p.failAt(name, []string{"delivery"}, fmt.Sprintf(`delivery %q is unknown: use "auto" or "keys"`, written))
	}
	return delivery
}

func (p *parser) check(persona Persona) {
	name := persona.Name
	if err := CheckName(name); err != nil {
		p.failAt(name, nil, err.Error())
	}
	if err := place.CheckReportTo(persona.ReportTo); err != nil {
		p.failAt(name, []string{"report_to"}, err.Error())
	}
	if persona.Workspace == "" {
		p.failAt(name, nil, name+` has no workspace: put workspace = "~/your/project" at the top of the file`)
	}
	if persona.Harness == "" && persona.Definition == "" {
		p.failAt(name, nil, fmt.Sprintf(`%s needs a harness or a definition, such as harness = ".claude/skills/%[1]s-channel.md"`, name))
	}
	if !slices.Contains(PermissionModes, persona.PermissionMode) {
		p.failAt(name, []string{"permission_mode"}, fmt.Sprintf("permission_mode %q is unknown: the nearest valid value is %q (all: %s)",
			persona.PermissionMode, nearest(persona.PermissionMode, PermissionModes), strings.Join(PermissionModes, ", ")))
	}
}

func (p *parser) env(persona string, defaults, own Variables) Variables {
	env := Variables{}
	maps.Copy(env, defaults)
	maps.Copy(env, own)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		p.checkVariable(persona, []string{"env", name}, name)
		env[name] = expandTilde(env[name])
	}
	return env
}

func (p *parser) checkVariable(persona string, key []string, name string) {
	if !variableName.MatchString(name) {
		p.failAt(persona, key, key[0]+" has an entry that is not a variable's name: use letters, digits and _")
	} else if strings.HasPrefix(name, "PANTHEON_") {
		p.failAt(persona, key, name+" cannot be set: names that start with PANTHEON_ are Pantheon's own")
	}
}

// inherit returns a persona's own value if it is written, or else the default, or else the zero value.
func inherit[T any](own, inherited *T) T {
	if chosen := cmp.Or(own, inherited); chosen != nil {
		return *chosen
	}
	var zero T
	return zero
}

// Resolve expands a leading ~ in path, and makes a relative path absolute against base. An empty path stays empty.
func Resolve(base, path string) string {
	path = expandTilde(path)
	if path == "" {
		return ""
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

func expandTilde(path string) string {
	if user, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return user + path[1:]
	}
	return path
}
