package config_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"pantheon/internal/config"
)

func draftsOf(t *testing.T, settings, secrets string) config.Drafts {
	t.Helper()
	drafts, err := config.ReadDrafts(writeFiles(t, settings, secrets))
	require.NoError(t, err)
	return drafts
}

func inUTF16(order unicode.Endianness) func(string) string {
	return func(text string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
}

// waysToSave has the line ends and encodings in which editors save a file.
var waysToSave = map[string]func(string) string{
	"LF":       strings.Clone,
	"CRLF":     strings.NewReplacer("\n", "\r\n").Replace,
	"CR":       strings.NewReplacer("\n", "\r").Replace,
	"BOM":      func(text string) string { return "\ufeff" + text },
	"UTF-16LE": inUTF16(unicode.LittleEndian),
	"UTF-16BE": inUTF16(unicode.BigEndian),
}

func TestAPersonasTableIsEditedHoweverItIsWritten(t *testing.T) {
	// @ stands for the name wherever that is to change.
	for written, removed := range map[string]string{
		"# 피엠 pm\n[personas.@] # pm\n# inside\nharness = 'pm.md'\n\n# next\n[personas.pm2]\n":        "# 피엠 pm\n\n# next\n[personas.pm2]\n",
		"[ personas . \"@\" ]\n[personas.a]\n[personas.'@'.tools]\n[[personas.@.jobs]]\nname = 'pm'": "[personas.a]\n",
		"[personas]\n@.harness = 'pm'\na.env.pm = 'pm'\n@.env = { pm = 'pm' }\n":                     "[personas]\na.env.pm = 'pm'\n",
		"[personas]\n@ = { args = [\n'pm',\n] } # pm\na = {}\n":                                      "[personas]\na = {}\n",
		"personas.@.model = 'pm'\nslack.default_persona = '''@'''\npersonas.a.model = 'pm'\n":        "personas.a.model = 'pm'\n",
		"personas = { @ = { model = 'a' }, a = {} }\n":                                               "personas = { a = {} }\n",
		"personas = { a = {}, @.model = 'a', @.memory = true }\n":                                    "personas = { a = {},  }\n",
		"personas = {\n  @ = {} # ,\n  ,\n  a = {},\n}\n":                                            "personas = {\n  \n  a = {},\n}\n",
		"telegram = { default_persona = \"@\" }\n[personas.@]\n[slack]\ndefault_persona = '@'\n":     "telegram = {  }\n[slack]\n",
		"[personas.a]\ninit_prompt = '''\n[personas.pm]\n'''\n[personas.@]\ninit_prompt = '''\n[x]\n'''\n": "[personas.a]\n" +
			"init_prompt = '''\n[personas.pm]\n'''\n",
	} {
		for way, save := range waysToSave {
			before := save(strings.ReplaceAll(written, "@", "pm"))
			drafts := draftsOf(t, before, "")
			assert.True(t, drafts.HasPersona("pm"), written)
			drafts.RenamePersona("pm", "team-lead")
			assert.Equal(t, save(strings.ReplaceAll(written, "@", "team-lead")), string(drafts.Settings.Bytes()), way)

			drafts = draftsOf(t, before, "")
			drafts.RemovePersona("pm")
			assert.Equal(t, save(removed), string(drafts.Settings.Bytes()), way)
			assert.False(t, draftsOf(t, save(removed), "").HasPersona("pm"))
		}
	}
}

func TestOnlyThePersonasOwnTokensChange(t *testing.T) {
	const others = "# PM_BOT_TOKEN\nKEY=\"a\nPM_APP_TOKEN=b\"\nXPM_BOT_TOKEN=c\n"
	const written = others + "export @_BOT_TOKEN = 'PM_BOT_TOKEN$x' # mine\n  @_TELEGRAM_TOKEN=1:a"
	for way, save := range waysToSave {
		drafts := draftsOf(t, "[personas.pm]\n", save(strings.ReplaceAll(written, "@", "PM")))
		require.NoError(t, drafts.RenameTokens("pm", "team-lead"))
		assert.Equal(t, save(strings.ReplaceAll(written, "@", "TEAM_LEAD")), string(drafts.Secrets.Bytes()), way)
		drafts.RemoveTokens("team-lead")
		assert.Equal(t, save(others), string(drafts.Secrets.Bytes()), way)
	}
	assert.Empty(t, draftsOf(t, "[personas.a_b]\n", "A_B_BOT_TOKEN=x").OwnTokens("a-b"))

	copied := draftsOf(t, "", "A_BOT_TOKEN=x\nB_BOT_TOKEN=x\n")
	require.NoError(t, copied.RenameTokens("a", "b"))
	assert.Equal(t, "B_BOT_TOKEN=x\n", string(copied.Secrets.Bytes()))
	err := draftsOf(t, "", "A_BOT_TOKEN=hunter2\nB_BOT_TOKEN=y\n").RenameTokens("a", "b")
	require.ErrorContains(t, err, "different tokens")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestARewrittenValueIsQuotedAsItNeeds(t *testing.T) {
	drafts := draftsOf(t, "workspace = '/old/a' # /old\ntranscribe = [\"/old/b\", \"\\u002Fold\"]\n", "A=\"/old/a\"\nB='/old/b'\n")
	move := strings.NewReplacer("/old", "/o'neil").Replace
	drafts.RewriteStrings(move)
	assert.Equal(t, "workspace = \"/o'neil/a\" # /old\ntranscribe = [\"/o'neil/b\", \"/o'neil\"]\n", string(drafts.Settings.Bytes()))
	assert.Equal(t, []string{"B"}, drafts.RewriteSecrets(move))
	assert.Equal(t, "A=\"/o'neil/a\"\nB='/old/b'\n", string(drafts.Secrets.Bytes()))
}
