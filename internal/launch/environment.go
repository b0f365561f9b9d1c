// Package launch works out what a persona's agent is started with, and whether all that it needs is there.
package launch

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"pantheon/internal/agent"
	"pantheon/internal/config"
	"pantheon/internal/home"
)

// Environment returns the variables that a persona's agent runs with. It draws on this process's environment.
func Environment(h home.Home, p config.Persona, program agent.Agent) config.Variables {
	env := InheritedEnv(program.Traits().Inherits)
	maps.Copy(env, program.Environment(string(h.Persona(p.Name))))
	maps.Copy(env, p.Env)
	maps.Copy(env, p.Secrets)
	env["PATH"] = filepath.Dir(h.Binary()) + string(filepath.ListSeparator) + env["PATH"]
	env[home.EnvHome] = string(h)
	env[home.EnvPersona] = p.Name
	return env
}

// SecretNames lists the variables of a persona whose values must never be shown.
// Besides its secrets, those are the ones in its env that are named like one.
func SecretNames(p config.Persona) []string {
	names := slices.Sorted(maps.Keys(p.Secrets))
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		if isNamedLikeSecret(name) {
			names = append(names, name)
		}
	}
	return names
}

func isNamedLikeSecret(name string) bool {
	words := []string{"TOKEN", "KEY", "SECRET", "PASSWORD"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToUpper(name), word) })
}
