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

// errDiskFull is a write for which there was no room. Nothing of it is kept, and nothing earlier is lost.
var errDiskFull = errors.New("the disk is full (or cannot be written), so this message or change was not accepted")

// explain gives the faults of the disk and of the file their remedies.
func explain(err error) error {
	fault, ok := err.(*sqlite.Error) //nolint:errorlint // a wrapped one has been explained
	if !ok {
		return err
	}
	const primary = 0xff
	switch code := fault.Code(); {
	// SQLite reports a quota or a limit on the size of files as a failed write.
	case code == codes.SQLITE_FULL, code == codes.SQLITE_IOERR_WRITE, code == codes.SQLITE_IOERR_SHMSIZE, code == codes.SQLITE_IOERR_SHMOPEN:
		return fmt.Errorf("%w: make room, and try again", errDiskFull)
	case code&primary == codes.SQLITE_CORRUPT, code == codes.SQLITE_NOTADB:
		return damaged(fault.Error())
	}
	return err
}

func damaged(how string) error {
	return fmt.Errorf("the database is damaged (%s): restore it from a backup, or move it and any -wal file away to start with an empty history", how)
}

func hasLog(path string) bool {
	_, err := os.Stat(path + "-wal")
	return err == nil
}

// checkSize finds the cuts that SQLite would pad with zeros, or take for a new database and drop the log of.
func checkSize(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	// A page that a full disk has cut short is still whole in the log.
	log, noLog := os.Stat(path + "-wal")
	if noLog != nil && info.Size()%pageSize != 0 || noLog == nil && log.Size() > 0 && info.Size() < pageSize {
		return fmt.Errorf("open %s: %w", path, damaged("it is not made of whole pages"))
	}
	return nil
}

// inspect refuses a damaged or newer database, and changes neither it nor its log.
// A connection that could write would fold the log in as it closed.
func inspect(ctx context.Context, path string) error {
	if err := checkSize(path); err != nil {
		return err
	}
	options := "&mode=ro"
	if !hasLog(path) {
		options += "&immutable=1" // or it would make one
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
