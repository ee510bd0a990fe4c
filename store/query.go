package store

import (
	"strings"

	"example.com/bobbin/scheduler/model"
)

// keysInQuery bounds the list of an IN.
const keysInQuery = 1000

// conditions is a WHERE clause under construction.
type conditions struct {
	clauses []string
	args    []any
}

func (c *conditions) add(clause string, args ...any) {
	c.clauses, c.args = append(c.clauses, clause), append(c.args, args...)
}

// match adds a clause of one argument, unless that is empty.
func (c *conditions) match(clause, value string) {
	if value != "" {
		c.add(clause, value)
	}
}

// oneOf adds a clause that column has one of values, unless there are none.
func (c *conditions) oneOf(column string, values []any) {
	if len(values) > 0 {
		c.add(column+` IN (`+placeholders(len(values))+`)`, values...)
	}
}

func (c *conditions) String() string { return strings.Join(c.clauses, " AND ") }

func toArgs[T any](values []T) []any {
	args := make([]any, len(values))
	for i, value := range values {
		args[i] = value
	}
	return args
}

func placeholders(n int) string { return strings.Repeat(", ?", n)[len(", "):] }

// only returns the row that was found, or a NotFound refusal.
func only[T any](found []T, err error, what, id string) (item T, _ error) {
	if err != nil {
		return item, err
	}
	if len(found) == 0 {
		return item, model.Missing(what, id)
	}
	return found[0], nil
}

// onlyRow returns the row that was found, or nil.
func onlyRow[T any](rows []T, err error) (*T, error) {
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return &rows[0], nil
}
