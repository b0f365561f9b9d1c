package store

import (
	"context"
	"database/sql"
	"encoding"
	"encoding/json"
	"fmt"
	"time"
)

// querier is the database, or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// collect scans each row of a query into the fields of a new T.
func collect[T any](ctx context.Context, from querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := from.QueryContext(context.WithoutCancel(ctx), query, args...)
	if err != nil {
		return nil, explain(err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var item T
		if err := rows.Scan(fields(&item)...); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, explain(rows.Err())
}

// millis scans a time that is stored in Unix milliseconds. A stored 0 means no time.
type millis struct{ into *time.Time }

func (m millis) Scan(value any) error {
	count, ok := value.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", value)
	}
	if count != 0 {
		*m.into = time.UnixMilli(count)
	}
	return nil
}

// micros scans a time that is stored in Unix microseconds, to keep a chat service's own precision.
type micros struct{ into *time.Time }

func (m micros) Scan(value any) error {
	count, _ := value.(int64)
	*m.into = time.UnixMicro(count)
	return nil
}

// textual scans a value that is stored as its own text.
type textual struct{ into encoding.TextUnmarshaler }

func (t textual) Scan(value any) error { return t.into.UnmarshalText(fmt.Append(nil, value)) }

// document scans a value that is stored as JSON.
type document[T any] struct{ into *T }

func (d document[T]) Scan(value any) error { return json.Unmarshal(fmt.Append(nil, value), d.into) }
