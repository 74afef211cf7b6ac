package store

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// The sizes of a page.
const (
	DefaultPageSize = 100
	MaxPageSize     = 1000
)

// Page selects part of a list that runs from the newest to the oldest.
type Page struct {
	Before int64 // 0 starts at the newest
	Limit  int   // 0 is DefaultPageSize
}

func (p Page) size() int {
	if p.Limit <= 0 {
		return DefaultPageSize
	}
	return min(p.Limit, MaxPageSize)
}

// storable reports whether both databases accept text. PostgreSQL fails the whole transaction on
// text that it could not have stored, where the right answer to a look-up is "not found".
func storable(text string) bool { return utf8.ValidString(text) && !strings.Contains(text, "\x00") }

// selectHighest is a query for the highest key of a table, or 0. A plan for max that PostgreSQL makes while
// the table is empty reads every row.
func selectHighest(key, table string) string {
	return "SELECT coalesce((SELECT " + key + " FROM " + table + " ORDER BY " + key + " DESC LIMIT 1), 0)"
}

// conditions builds a WHERE clause. Its SQL comes from constants, and its values are parameters.
type conditions struct {
	terms []string
	args  []any
	// order, if set, is the form of a page's key by which the index for these terms is sorted.
	order string
}

func (c *conditions) add(term string, args ...any) {
	c.terms, c.args = append(c.terms, term), append(c.args, args...)
}

// with returns a copy that has one more term.
func (c conditions) with(term string, args ...any) conditions {
	return conditions{append(slices.Clip(c.terms), term), slices.Concat(c.args, args), c.order}
}

// equal adds nothing for an empty value.
func (c *conditions) equal(column, value string) {
	switch {
	case !storable(value):
		c.add("1 = 0")
	case value != "":
		c.add(column+" = ?", value)
	}
}

// oneOf adds nothing for an empty list.
func (c *conditions) oneOf(column string, values []string) {
	if len(values) == 0 {
		return
	}
	c.add(column + " IN (" + marks(len(values)) + ")")
	for _, value := range values {
		c.args = append(c.args, value)
	}
}

// clause is empty if there is no term.
func (c conditions) clause() string {
	if len(c.terms) == 0 {
		return ""
	}
	return "WHERE " + c.all()
}

// all is one condition that holds if every term does. There must be some term.
func (c conditions) all() string { return strings.Join(c.terms, " AND ") }

// page selects one row more than the page holds, which tells whether another follows.
func (c conditions) page(key string, p Page) (clauses string, args []any) {
	key = cmp.Or(c.order, key)
	if p.Before > 0 {
		c = c.with(key+" < ?", p.Before)
	}
	return c.clause() + " ORDER BY " + key + " DESC LIMIT ?", append(slices.Clip(c.args), p.size()+1)
}
