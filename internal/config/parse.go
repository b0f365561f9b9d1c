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
	source  Source
	agents  []Abilities
	doc     document
	written spots
	secrets secrets
	err     error
}

// Parse checks the source. Of other files it reads only the Telegram plugin's:
// a missing harness stops one persona, not all of them.
func (s Source) Parse(agents []Abilities) (*Config, error) {
	p := parser{source: s, agents: agents}
	if p.doc, p.written, p.err = decode(s.Path, s.Text); p.err != nil {
		return nil, p.err
	}
	if p.secrets, p.err = parseSecrets(s.SecretsPath, s.SecretsText); p.err != nil {
		return nil, p.err
	}
	config := &Config{Workspace: Resolve(filepath.Dir(s.Path), p.doc.Workspace), Location: p.location(), Heartbeat: p.heartbeat(), Upkeep: p.upkeep(), WorkItem: p.workItem()}
	config.Chats = map[place.Service]Chat{place.Slack: p.chat(place.Slack, p.doc.Slack), place.Telegram: p.chat(place.Telegram, p.doc.Telegram)}
	for _, arg := range p.doc.Transcribe {
		config.Transcribe = append(config.Transcribe, expandTilde(arg))
	}
	names := slices.SortedFunc(maps.Keys(p.doc.Personas), func(a, b string) int {
		return cmp.Or(p.written.line("personas", a)-p.written.line("personas", b), strings.Compare(a, b))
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
	p.checkBotsAreApart(config.Personas)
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

// lineOf returns the line that gives a persona this key, be it its own or a default, or 0.
func (p *parser) lineOf(name string, key []string) int {
	return cmp.Or(p.written.line(slices.Concat([]string{"personas", name}, key)...), p.written.line(slices.Concat([]string{"defaults"}, key)...))
}

func (p *parser) failAt(name string, key []string, text string) {
	p.fail(cmp.Or(p.lineOf(name, key), p.written.line("personas", name)), text)
}

func (p *parser) location() *time.Location {
	location, err := cron.Zone(p.doc.Timezone)
	if err != nil {
		p.fail(p.written.line("timezone"), err.Error())
	}
	return location
}

func (p *parser) persona(name, workspace string) Persona {
	own, defaults := p.doc.Personas[name], p.doc.Defaults
	if own.Agent != nil && *own.Agent != cmp.Or(first(nil, defaults.Agent), DefaultAgent) {
		defaults.Command, defaults.Args, defaults.Model = nil, nil, nil // they are another program's
	}
	persona := Persona{
		Name:           name,
		DisplayName:    cmp.Or(first(own.DisplayName, defaults.DisplayName), name),
		Description:    first(own.Description, defaults.Description),
		InitPrompt:     first(own.InitPrompt, defaults.InitPrompt),
		TrustWorkspace: p.doc.TrustWorkspace,
		Agent:          cmp.Or(first(own.Agent, defaults.Agent), DefaultAgent),
		Args:           first(own.Args, defaults.Args),
		Model:          first(own.Model, defaults.Model),
		PermissionMode: cmp.Or(first(own.PermissionMode, defaults.PermissionMode), DefaultPermissionMode),
		Timezone:       p.doc.Timezone,
		ReportTo:       first(own.ReportTo, defaults.ReportTo),
		Env:            p.env(name, defaults.Env, own.Env),
		Secrets:        p.grant(name, first(own.Secrets, defaults.Secrets)),
	}
	persona.Can = p.abilities(persona)
	base := cmp.Or(workspace, filepath.Dir(p.source.Path))
	persona.Workspace = cmp.Or(Resolve(base, first(own.Workspace, defaults.Workspace)), workspace)
	persona.Harness = Resolve(persona.Workspace, first(own.Harness, defaults.Harness))
	persona.Definition = Resolve(persona.Workspace, first(own.Definition, defaults.Definition))
	for _, dir := range first(own.Dirs, defaults.Dirs) {
		if dir != "" {
			persona.Dirs = append(persona.Dirs, Resolve(persona.Workspace, dir))
		}
	}
	persona.Command = cmp.Or(first(own.Command, defaults.Command), persona.Agent)
	if strings.Contains(persona.Command, "/") {
		persona.Command = Resolve(persona.Workspace, persona.Command)
	}
	if persona.Env["TZ"] == "" && persona.Timezone != "" {
		persona.Env["TZ"] = persona.Timezone // the session's own jobs follow the agent's clock
	}
	if _, err := cron.Zone(persona.Env["TZ"]); err == nil {
		persona.Timezone = persona.Env["TZ"]
	}
	switch mode := first(own.SessionJobs, defaults.SessionJobs); mode {
	case "", "renew", "adopt":
		persona.AdoptJobs = mode == "adopt"
	default:
		p.failAt(name, []string{"session_jobs"}, fmt.Sprintf(`session_jobs %q is unknown: use "renew" or "adopt"`, mode))
	}
	p.conversation(&persona, own, defaults)
	persona.AutoMemory = p.autoMemory(name, first(own.AutoMemory, defaults.AutoMemory))
	persona.AutoChannels = p.autoChannels(name, first(own.AutoChannels, defaults.AutoChannels))
	p.channels(&persona, first(own.Channels, defaults.Channels))
	persona.Tools = p.tools(persona, own.Tools, defaults.Tools)
	persona.Limits = p.limits(name, own, defaults)
	p.check(persona)
	persona.Jobs = p.jobs(persona, first(own.Jobs, defaults.Jobs))
	p.checkAbilities(persona, own)
	return persona
}

// workItem lets no id start in the middle of a word.
func (p *parser) workItem() *regexp.Regexp {
	if p.doc.WorkItem == "" {
		return nil
	}
	if alone, err := regexp.Compile(p.doc.WorkItem); err != nil || alone.MatchString("") {
		p.fail(p.written.line("work_item_pattern"), "work_item_pattern must be a regular expression for an id, such as 'HAN-[0-9]+'")
		return nil
	}
	pattern, _ := regexp.Compile(`(?:^|\W)(` + strings.TrimSuffix(strings.TrimPrefix(p.doc.WorkItem, "^"), "$") + `)`) // as good as what it holds
	return pattern
}

func (p *parser) conversation(persona *Persona, own, defaults section) {
	persona.Memory = *cmp.Or(own.Memory, defaults.Memory, new(true))
	switch mode := first(own.Conversation, defaults.Conversation); {
	case mode == "per-thread" && own.SessionJobs != nil && !persona.AdoptJobs:
		p.failAt(persona.Name, []string{"session_jobs"}, `a session's jobs do not survive a change of conversation, so "per-thread" needs session_jobs = "adopt"`)
	case mode == "per-thread":
		persona.PerThread, persona.AdoptJobs = true, true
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

func first[T any](own, inherited *T) T {
	if chosen := cmp.Or(own, inherited); chosen != nil {
		return *chosen
	}
	var zero T
	return zero
}

// Resolve makes a path as a person writes it absolute. Empty stays empty.
func Resolve(base, path string) string {
	if path = expandTilde(path); path == "" {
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
