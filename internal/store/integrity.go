package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

const pageSize = 4096

// primaryCodeMask extracts the primary result code from one of SQLite's extended codes.
const primaryCodeMask = 0xff

// errDiskFull reports a write for which there was no room. Nothing of that write is kept, and nothing earlier is lost.
var errDiskFull = errors.New("the disk is full (or cannot be written), so this message or change was not accepted")

// explain turns SQLite's errors for a full disk, a locked database or a damaged file into errors that say what to do.
func explain(err error) error {
	sqliteErr, ok := err.(*sqlite.Error) //nolint:errorlint // a wrapped error has been explained already
	if !ok {
		return err
	}
	switch code := sqliteErr.Code(); {
	// SQLite reports a quota or a limit on the size of files as a failed write.
	case code == codes.SQLITE_FULL, code == codes.SQLITE_IOERR_WRITE, code == codes.SQLITE_IOERR_SHMSIZE, code == codes.SQLITE_IOERR_SHMOPEN:
		return fmt.Errorf("%w: make room, and try again", errDiskFull)
	case isBusy(err):
		return errors.New("the database is locked by another program, so this message or change was not accepted: close that program, and try again")
	case code&primaryCodeMask == codes.SQLITE_CORRUPT, code == codes.SQLITE_NOTADB:
		return damaged(sqliteErr.Error())
	}
	return err
}

func isBusy(err error) bool {
	sqliteErr, ok := errors.AsType[*sqlite.Error](err)
	return ok && sqliteErr.Code()&primaryCodeMask == codes.SQLITE_BUSY
}

func damaged(how string) error {
	return fmt.Errorf("the database is damaged (%s): restore it from a backup, or move it and any -wal file away to start with an empty history", how)
}

func hasWAL(path string) bool {
	_, err := os.Stat(path + "-wal")
	return err == nil
}

// checkSize detects a truncated database file. SQLite would pad such a file with zeros,
// or take it for a new database and drop its write-ahead log.
func checkSize(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	// A page that a full disk has cut short is still whole in the log.
	wal, walErr := os.Stat(path + "-wal")
	endsMidPage := walErr != nil && info.Size()%pageSize != 0
	lacksFirstPage := walErr == nil && wal.Size() > 0 && info.Size() < pageSize
	if endsMidPage || lacksFirstPage {
		return fmt.Errorf("open %s: %w", path, damaged("it is not made of whole pages"))
	}
	return nil
}

// inspect refuses a damaged or newer database, and changes neither the database nor its write-ahead log.
// It opens the file read-only, because a connection that could write would checkpoint the log as it closed.
func inspect(ctx context.Context, path string) error {
	if err := checkSize(path); err != nil {
		return err
	}
	options := "&mode=ro"
	if !hasWAL(path) {
		options += "&immutable=1" // otherwise SQLite would create a log
	}
	s, err := open(ctx, path, options, func(s *Store, ctx context.Context, _ []string) error {
		var verdict string
		if err := s.db.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict); err != nil || verdict == "ok" {
			return err
		}
		return damaged(verdict[strings.LastIndex(verdict, "\n")+1:])
	})
	if err != nil {
		return err
	}
	return s.Close()
}
