package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

const guardScript = `#!/bin/sh
case "$(cat)" in
*by-status*) echo 'not on a Friday' >&2; exit 2 ;;
*by-decision*) echo '{"decision": "block", "reason": "not before lunch"}' ;;
*by-stopping*) echo '{"continue": false, "stopReason": "not in August"}' ;;
esac
`

func TestEachWayOfBlockingAPromptGivesTheHooksReason(t *testing.T) {
	inBothWays(t, func(t *testing.T, w *world) {
		hook := w.write(filepath.Join(w.Root, "guard.sh"), guardScript)
		w.usersSettings(fmt.Sprintf(`{"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":%q}]}]}}`, hook))
		w.start("pm")
		for _, c := range []struct{ text, reason string }{
			{"by-status", "not on a Friday"},
			{"by-decision", "not before lunch"},
			{"by-stopping", "not in August"},
		} {
			blocked := w.send("pm", c.text)
			assert.Regexp(t, `^a hook of the user's refused it: .*`+c.reason+`$`, w.awaitEnd(blocked).Reason)
			assert.Empty(t, w.tries(blocked))
		}
		assert.Equal(t, "done", w.ask("pm", "SAY done"))
	})
}
