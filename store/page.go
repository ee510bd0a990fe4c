package store

import (
	"database/sql"
	"errors"
	"slices"

	"example.com/bobbin/scheduler/model"
)

// errPageFull ends the visit of a query's rows.
var errPageFull = errors.New("the page is full")

// selectPage reads up to limit rows, and stops early at model.PageBytes. It puts the limit at the
// end of the query, and reports whether a further row follows.
func selectPage[T any](tx *Tx, scan func(*sql.Rows, *T) error, size func(*T) int, limit int, query string, args ...any) (items []T, more bool, err error) {
	total := 0
	err = tx.each(query+` LIMIT ?`, append(args, limit+1), func(rows *sql.Rows) error {
		if len(items) == limit || total >= model.PageBytes {
			return errPageFull
		}
		if len(items) == cap(items) {
			// append alone grows a long list so slowly that it makes five times its size in garbage.
			items = slices.Grow(items, min(4*len(items)+1, limit-len(items)))
		}
		items = items[:len(items)+1]
		item := &items[len(items)-1]
		if err := scan(rows, item); err != nil {
			return err
		}
		total += size(item)
		return nil
	})
	if errors.Is(err, errPageFull) {
		return items, true, nil
	}
	return items, false, err
}

// fillPage calls complete on one item after another, until the sizes that it returns reach maxBytes.
// It returns the items that were completed.
func fillPage[T any](items []T, maxBytes int, complete func(*T) (bytes int, err error)) ([]T, error) {
	for i := range items {
		bytes, err := complete(&items[i])
		if maxBytes -= bytes; maxBytes <= 0 || err != nil {
			return items[:i+1], err
		}
	}
	return items, nil
}
