package e2e

import (
	"database/sql"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"
)

// openDatabase opens the home's database as another program would. Each transaction takes the write lock at once.
func (w *world) openDatabase() *sql.DB {
	w.t.Helper()
	db, err := sql.Open("sqlite", "file:"+w.Home.Database()+"?_pragma=busy_timeout(60000)&_txlock=immediate")
	require.NoError(w.t, err)
	return db
}

// editDatabase runs SQL on the home's database. Tests use it to move stored times, since they cannot set the clock.
func (w *world) editDatabase(statement string, args ...any) {
	w.t.Helper()
	db := w.openDatabase()
	defer db.Close()
	_, err := db.ExecContext(w.t.Context(), statement, args...)
	require.NoError(w.t, err)
}
