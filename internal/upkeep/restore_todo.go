package upkeep

import (
	"fmt"
	"slices"
	"strings"

	"pantheon/internal/config"
	"pantheon/internal/launch"
)

// leftToDo lists what the personas need, and a backup does not carry. A need that several share is listed once.
func (r *restoration) leftToDo() (steps []string) {
	if !exists(r.from.Database()) {
		steps = append(steps, "The backup has no pantheon.db, so no messages, added jobs or memory were restored. If it should have one, copy it again.")
	}
	for _, p := range r.settings.Personas {
		for _, step := range slices.Concat(r.missingFiles(p), r.agentsNeeds(p)) {
			if !slices.Contains(steps, step) {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

func (r *restoration) missingFiles(p config.Persona) (steps []string) {
	hasWorkspace := exists(p.Workspace)
	if !hasWorkspace {
		steps = append(steps, fmt.Sprintf("The workspace %s is missing. Clone or copy it to that place.", p.Workspace))
	}
	paths := slices.Concat(p.Markdown(), p.Dirs)
	for _, job := range p.Jobs {
		paths = append(paths, job.PromptFile)
	}
	for _, path := range paths {
		comesWithWorkspace := !hasWorkspace && strings.HasPrefix(path, p.Workspace+"/")
		if path != "" && !exists(path) && !comesWithWorkspace {
			steps = append(steps, fmt.Sprintf("%s is missing. Copy it to that place.", path))
		}
	}
	if _, err := launch.OwnServers(p); err != nil && hasWorkspace {
		problem, remedy := launch.Explain(err, r.to)
		steps = append(steps, fmt.Sprintf("%s: %s. %s", p.Name, problem, remedy))
	}
	return steps
}

func (r *restoration) agentsNeeds(p config.Persona) (steps []string) {
	program, env := configuredAgent(r.to, p)
	traits := program.Traits()
	if _, err := launch.FindProgram(p.Command, env["PATH"]); err != nil {
		steps = append(steps, fmt.Sprintf("The program %s is missing. Install %s.", p.Command, traits.Title))
	}
	if !program.Login(env).Found {
		steps = append(steps, fmt.Sprintf("A backup has no login. Log in to %s here, unless you have. `pantheon doctor` checks it.", traits.Title))
	}
	return steps
}
