package doctor

import (
	"os"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
)

func TestAGuardedFolderThatHangsOrRefusesIsNamedWithItsLikelyCause(t *testing.T) {
	t.Setenv("HOME", "/Users/me")
	synctest.Test(t, func(t *testing.T) {
		var f findings
		hang := func(string) error {
			<-t.Context().Done()
			return nil
		}
		assert.False(t, f.checkFolder("/Users/me/Documents/notes", hang))
		assert.False(t, f.checkFolder("/Users/me/Library/Mobile Documents", func(string) error { return os.ErrPermission }))
		assert.True(t, f.checkFolder("/Users/me/Documents-old", func(string) error { return nil }))
		assert.Equal(t, "/Users/me/Documents/notes cannot be read (no answer within 5s), most likely because macOS guards ~/Documents", f.checks[0].Text)
		assert.Contains(t, f.checks[1].Text, "macOS guards ~/Library/Mobile Documents")
		assert.Contains(t, f.checks[1].Fix, "Move it")
		assert.Equal(t, "folder", f.checks[2].Check)
	})
}
