package store

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/memory"
	"pantheon/internal/message"
)

// namedWithin are the columns in which RenamePersona changes a part of the value.
var namedWithin = map[string]string{
	"alerts": "cause", "episodes": "sender", "facts": "name", "heard": "body", "messages": "source_key", "recalled": "what",
}

// nameless are the other columns of text. Nothing reads a persona's name from them.
var nameless = map[string]string{
	"alerts":              "summary",
	"attempts":            "message launch",
	"bots":                "service user handle",
	"conversations":       "key id harness",
	"episodes":            "conversation scope place prompt reply",
	"facts":               "value",
	"heard":               "key place",
	"jobs":                "name source definition",
	"looks":               "place",
	"memberships":         "place membership",
	"messages":            "id state sender_role origin_route conversation_key serves chain parent answer_to reason reply text note context scope whole said quoted joined_to",
	"notes":               "channel text",
	"outbox":              "message kind state reason reply whole said",
	"pairing_codes":       "digest",
	"pairings":            "service user name",
	"personas":            "last_event state",
	"progress_posts":      "id message place chat_id",
	"questions":           "message chat_id asker sign",
	"recalled":            "conversation",
	"renumbered_groups":   "place former",
	"replies":             "id turn",
	"runs":                "name kind message outcome reason when_result model",
	"sayings":             "id kind message place reply_to asker state reason file text request buttons chat_id replaces",
	"steps":               "message text",
	"threads":             "place",
	"trails":              "item place scope link",
	"transcripts":         "path reply turn",
	"turns":               "id message serves state opener job prompt answer reason tools",
	"usage":               "day",
	"watched_transcripts": "path",
}

type schemaColumn struct{ table, name, kind string }

func newStoreWithSchema(t *testing.T) (*Store, []schemaColumn) {
	t.Helper()
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	columns, err := collect(t.Context(), s.db, func(c *schemaColumn) []any { return []any{&c.table, &c.name, &c.kind} },
		`SELECT t.name, c.name, c.type FROM pragma_table_list t, pragma_table_info(t.name) c
		WHERE t.type IN ('table', 'virtual') AND t.name NOT LIKE 'sqlite_%' AND t.name != 'episode_terms'`)
	require.NoError(t, err)
	return s, columns
}

func (c schemaColumn) isName() bool {
	return slices.ContainsFunc(nameColumns, func(known nameColumn) bool { return known.table == c.table && known.column == c.name })
}

func TestEveryColumnIsKnownToARename(t *testing.T) {
	_, columns := newStoreWithSchema(t)
	require.Greater(t, len(columns), 100)
	for _, c := range columns {
		isKnown := c.kind == "INTEGER" || c.isName() || namedWithin[c.table] == c.name || slices.Contains(strings.Fields(nameless[c.table]), c.name)
		assert.True(t, isKnown, "if %s.%s can hold a persona's name, add it to nameColumns, and otherwise to nameless", c.table, c.name)
	}
}

// addRows gives each table with a name one row for a persona, in which every name column has that name.
func addRows(t *testing.T, s *Store, columns []schemaColumn, name string) {
	t.Helper()
	special := map[string]string{
		"messages.sender_role": "persona", "messages.origin_route": "persona", "messages.source_key": name + "@slack:C1:1",
		"alerts.cause": "dialog " + name, "facts.name": "last post about dialog " + name, "recalled.what": name + " home",
		"episodes.sender": name + " (persona)", "heard.body": `{"quoted":{"files":[{"receiver":"` + name + `"}]}}`,
		"personas.state": `{"always":["Bash(ls)"]}`, "episodes.scope": "home",
	}
	rows := map[string][]any{}
	for _, c := range columns {
		var value any = strings.ToUpper(name)
		switch {
		case c.kind == "INTEGER":
			value = len(name)
		case special[c.table+"."+c.name] != "":
			value = special[c.table+"."+c.name]
		case c.isName():
			value = name
		}
		rows[c.table] = append(rows[c.table], value)
	}
	for table, values := range rows {
		if namedWithin[table] != "" || slices.ContainsFunc(nameColumns, func(c nameColumn) bool { return c.table == table }) {
			_, err := s.db.ExecContext(t.Context(), "INSERT INTO "+table+" VALUES (?"+strings.Repeat(", ?", len(values)-1)+")", values...)
			require.NoError(t, err, table)
		}
	}
}

// columnsWith returns each column that has the text anywhere.
func columnsWith(t *testing.T, s *Store, columns []schemaColumn, text string) (names []string) {
	t.Helper()
	for _, c := range columns {
		found, err := collect(t.Context(), s.db, oneText, "SELECT '' FROM "+c.table+" WHERE instr("+c.name+", ?)", text)
		require.NoError(t, err)
		if len(found) > 0 {
			names = append(names, c.table+"."+c.name)
		}
	}
	return names
}

func TestARenameLeavesTheOldNameNowhere(t *testing.T) {
	s, columns := newStoreWithSchema(t)
	addRows(t, s, columns, "zeus")
	addRows(t, s, columns, "athena")
	require.NoError(t, s.AddEpisodes(t.Context(), []memory.Episode{{Persona: "zeus", Prompt: "분기 보고서", Reply: "walrus"}}))
	everywhere := columnsWith(t, s, columns, "zeus")
	require.Len(t, everywhere, len(nameColumns)+len(namedWithin))

	for range 2 {
		require.NoError(t, s.RenamePersona(t.Context(), "zeus", "hera", strings.Clone))
		assert.Empty(t, columnsWith(t, s, columns, "zeus"))
		assert.Equal(t, everywhere, columnsWith(t, s, columns, "hera"))
		assert.Equal(t, everywhere, columnsWith(t, s, columns, "athena"))
	}
	for name, want := range map[string]int{"hera": 1, "zeus": 0} {
		found, err := s.Search(t.Context(), Search{Persona: name, Text: "walrus 보고서", Limit: 5, Access: memory.FullAccess()})
		require.NoError(t, err)
		assert.Len(t, found, want, name)
	}
}

func TestARenameOntoRecordsLosesNoMessage(t *testing.T) {
	s, columns := newStoreWithSchema(t)
	addRows(t, s, columns, "zeus")
	addRows(t, s, columns, "athena")
	id, err := s.Add(t.Context(), message.Message{ID: "running", To: "athena", SentAt: time.Now()})
	require.NoError(t, err)
	_, err = s.db.ExecContext(t.Context(), "UPDATE messages SET state = 'started' WHERE id = 'running'; UPDATE usage SET day = 'today'")
	require.NoError(t, err)

	require.NoError(t, s.RenamePersona(t.Context(), "zeus", "athena", strings.Clone))
	m, err := s.Message(t.Context(), id)
	require.NoError(t, err)
	assert.Equal(t, message.Queued, m.State)
	assert.True(t, m.Retry)
	tokens, err := collect(t.Context(), s.db, oneText, "SELECT tokens FROM usage")
	require.NoError(t, err)
	assert.Equal(t, []string{"10"}, tokens)
}

func TestARemovalLeavesOnlyHistory(t *testing.T) {
	s, columns := newStoreWithSchema(t)
	addRows(t, s, columns, "zeus")
	addRows(t, s, columns, "athena")
	held, err := s.BelongingsOf(t.Context(), "zeus")
	require.NoError(t, err)
	require.Equal(t, Belongings{Jobs: 1, Episodes: 1, Notes: 1, Rules: 1}, held)
	others := columnsWith(t, s, columns, "athena")

	require.NoError(t, s.RemovePersona(t.Context(), "zeus"))
	held, err = s.BelongingsOf(t.Context(), "zeus")
	require.NoError(t, err)
	assert.Zero(t, held)
	assert.Equal(t, others, columnsWith(t, s, columns, "athena"))
	assert.Contains(t, columnsWith(t, s, columns, "zeus"), "messages.persona")
}
