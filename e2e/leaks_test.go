package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// textsThatCouldLeak returns the command lines, the model's requests and the content of each file in the folders.
// Each key says where its text was found, and is the path for a file.
func (w *world) textsThatCouldLeak(folders ...string) map[string]string {
	texts := map[string]string{"a command line": strings.Join(w.commandLines(), "\n")}
	for i, request := range w.Model.Requests() {
		texts[fmt.Sprint("model request ", i)] = request.System.String() + request.Text()
	}
	for _, folder := range folders {
		// A file that a running process removes during the walk is no error.
		_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if path == w.Home.Agents() {
				return fs.SkipDir // it has the agent's own program
			}
			if err == nil && entry.Type().IsRegular() {
				texts[path] = w.read(path)
			}
			return nil
		})
	}
	return texts
}

func (w *world) checkNoTextHas(secret string, texts map[string]string) {
	w.t.Helper()
	for where, text := range texts {
		assert.False(w.t, strings.Contains(text, secret), "%s is in %s", secret, where) //nolint:testifylint // NotContains would print the file
	}
}

// checkNowhere looks for secrets in the home, the transcripts, each command line and each model request.
func (w *world) checkNowhere(secrets ...string) {
	w.t.Helper()
	texts := w.textsThatCouldLeak(string(w.Home), filepath.Join(w.User, ".claude", "projects"))
	require.Contains(w.t, texts, w.Home.Database())
	for _, secret := range secrets {
		w.checkNoTextHas(secret, texts)
	}
}

// checkTokensAreSecret looks for the bots' tokens in the status, each command line, each model request, and each file of
// the home that is not meant to hold them.
func (r *room) checkTokensAreSecret() {
	w := r.w
	texts := w.textsThatCouldLeak(string(w.Home))
	texts["the status"] = w.json("status")
	maps.DeleteFunc(texts, func(where, _ string) bool { return where == w.Home.Secrets() || filepath.Base(where) == ".env" })
	for _, bot := range r.bots {
		w.checkNoTextHas(bot.Token, texts)
		if bot.AppToken != "" {
			w.checkNoTextHas(bot.AppToken, texts)
		}
	}
}
