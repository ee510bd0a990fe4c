package store

import (
	"cmp"
	"database/sql/driver"
	"math/bits"
	"slices"
	"strings"
)

// bulk is a statement for any number of rows: head, a list of rows of width values, and tail.
type bulk struct {
	head, tail string
	width      int
	// row is the SQL for one row's values, if that is more than a ? for each.
	row string
	// constant has a bit for each column whose value is written out in row.
	constant uint64
	// table and columns are set for a plain insert, which PostgreSQL takes faster as a COPY.
	table, columns string
}

type preparedKey struct {
	bulk
	rows int
}

// Rows in one statement. SQLite gains nothing from more, and PostgreSQL pays a round trip for each.
const (
	localRows  = 32
	remoteRows = 128
	// minCopyRows is where a COPY has made up for its extra round trip.
	minCopyRows = 64
)

func insertInto(table, columns string) bulk {
	return bulk{
		head: "INSERT INTO " + table + " (" + columns + ") VALUES ", width: strings.Count(columns, ",") + 1,
		table: table, columns: columns,
	}
}

// withConstants is for rows that are known to have the given SQL values in some columns. Handing a value
// to SQLite's driver costs about as much as storing it, so these go into the statement.
func (b bulk) withConstants(constants map[string]string) bulk {
	row := strings.Split(b.columns, ",")
	for i, column := range row {
		row[i] = cmp.Or(constants[strings.TrimSpace(column)], "?")
		if row[i] != "?" {
			b.constant |= 1 << i
		}
	}
	b.row = strings.Join(row, ", ")
	return b
}

// dropConstants takes the constants out of the row that values end with.
func (b bulk) dropConstants(values []any) []any {
	if b.constant == 0 {
		return values
	}
	kept := values[:len(values)-b.width]
	for i, value := range values[len(kept):] {
		if b.constant>>i&1 == 0 {
			kept = append(kept, value)
		}
	}
	return kept
}

// orUpdate makes an insert overwrite the given columns of a row that has the same key.
func (b bulk) orUpdate(key, columns string) bulk {
	var sets []string
	for column := range strings.SplitSeq(columns, ",") {
		column = strings.TrimSpace(column)
		sets = append(sets, column+" = excluded."+column)
	}
	return b.onConflict(key, strings.Join(sets, ", "))
}

func (b bulk) onConflict(key, assignments string) bulk {
	b.tail = " ON CONFLICT (" + key + ") DO UPDATE SET " + assignments
	return b
}

func deleteFrom(table, key string) bulk {
	return bulk{head: "DELETE FROM " + table + " WHERE " + key + " IN (", tail: ")", width: 1}
}

// runBulk runs b for items, whose values appendValues lists. It cuts them into runs whose lengths
// are powers of two, so that a few prepared statements serve every number.
func runBulk[T any](tx *Tx, b bulk, items []T, appendValues func([]any, *T) []any) error {
	if !tx.dialect.local && b.tail == "" && len(items) >= minCopyRows {
		values := make([]any, 0, b.width)
		return tx.copyIn(b.table, b.columns, len(items), func(i int) []any { return clean(appendValues(values, &items[i])) })
	}
	most := remoteRows
	if tx.dialect.local {
		most = localRows
	}
	values := make([]any, 0, min(len(items), most)*b.width)
	for len(items) > 0 {
		rows := min(1<<(bits.Len(uint(len(items)))-1), most)
		values = values[:0]
		for i := range rows {
			values = b.dropConstants(appendValues(values, &items[i]))
		}
		if err := tx.execPrepared(preparedKey{b, rows}, values); err != nil {
			return err
		}
		items = items[rows:]
	}
	return nil
}

func appendOne[T any](values []any, value *T) []any { return append(values, *value) }

// text is the statement for so many rows.
func (key preparedKey) text(d *dialect) string {
	head := key.head
	if d.local {
		// SQLite copies each page that a statement of many rows changes, to be able to undo that
		// statement alone. A failure undoes the whole transaction or savepoint, so it need not.
		head = strings.Replace(head, "INSERT INTO", "INSERT OR FAIL INTO", 1)
	}
	rows := strings.Repeat(", ("+cmp.Or(key.row, placeholders(key.width))+")", key.rows)[len(", "):]
	return d.translate(head + rows + key.tail)
}

// execPrepared goes to the driver itself, since database/sql allocates a copy of all the values each
// time, which was most of the garbage of a commit.
func (tx *Tx) execPrepared(key preparedKey, values []any) (err error) {
	w := tx.writer
	arguments := slices.Grow(w.arguments[:0], len(values))[:len(values)]
	for i, value := range clean(values) {
		switch value.(type) {
		case nil, int64, string:
		default:
			if value, err = driver.DefaultParameterConverter.ConvertValue(value); err != nil {
				return err
			}
		}
		arguments[i].Ordinal, arguments[i].Value = i+1, value
	}
	w.arguments = arguments
	defer clear(arguments)
	return w.conn.Raw(func(conn any) (err error) {
		statement := w.statements[key]
		if statement == nil {
			statement, err = conn.(driver.ConnPrepareContext).PrepareContext(tx.ctx, key.text(tx.dialect))
			if err != nil {
				return err
			}
			w.statements[key] = statement
		}
		_, err = statement.(driver.StmtExecContext).ExecContext(tx.ctx, arguments)
		return err
	})
}
