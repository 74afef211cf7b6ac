package store

import (
	"bytes"
	"database/sql/driver"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"
)

// field ties a column to a part of T, in both directions.
type field[T any] struct {
	column string
	value  func(*T) any
	target func(*T) any // nil for a column that is derived, and never read back
	same   func(a, b *T) bool
}

// table is the one list of a type's columns, from which its statements are built.
type table[T any] struct {
	fields               []field[T]
	selectFrom, insertTo string
}

func newTable[T any](name string, fields ...field[T]) table[T] {
	var all, read []string
	for _, f := range fields {
		all = append(all, f.column)
		if f.target != nil {
			read = append(read, f.column)
		}
	}
	return table[T]{
		fields:     fields,
		selectFrom: "SELECT " + strings.Join(read, ", ") + " FROM " + name + " ",
		insertTo:   "INSERT INTO " + name + " (" + strings.Join(all, ", ") + ") VALUES (" + marks(len(all)) + ")",
	}
}

func marks(n int) string { return "?" + strings.Repeat(", ?", n-1) }

// assignments is the SET list of an UPDATE of these fields.
func assignments[T any](fields []field[T]) string {
	var list []string
	for _, f := range fields {
		list = append(list, f.column+" = ?")
	}
	return strings.Join(list, ", ")
}

// differing selects the fields in which an item has changed.
func differing[T any](fields []field[T], before, after *T) []field[T] {
	var changed []field[T]
	for _, f := range fields {
		if !f.same(before, after) {
			changed = append(changed, f)
		}
	}
	return changed
}

func values[T any](fields []field[T], item *T) []any {
	args := make([]any, len(fields), len(fields)+1)
	for i, f := range fields {
		args[i] = f.value(item)
	}
	return args
}

func (t table[T]) targets(item *T) []any {
	targets := make([]any, 0, len(t.fields))
	for _, f := range t.fields {
		if f.target != nil {
			targets = append(targets, f.target(item))
		}
	}
	return targets
}

func (t table[T]) insert(tx *Tx, item *T) error {
	return tx.exec(t.insertTo, values(t.fields, item)...)
}

func (t table[T]) one(r Reader, clauses string, args ...any) (item T, err error) {
	err = r.row(t.selectFrom+clauses, args, t.targets(&item)...)
	return item, err
}

func (t table[T]) each(r Reader, clauses string, args []any, use func(*T) error) error {
	return t.eachOf(r, lookup{query: t.selectFrom + clauses, args: args}, use)
}

func (t table[T]) eachOf(r Reader, l lookup, use func(*T) error) error {
	return r.carrier.read(r.ctx, l, func(rows scanner) error {
		var item T
		if err := rows.Scan(t.targets(&item)...); err != nil {
			return err
		}
		return use(&item)
	})
}

func (t table[T]) all(r Reader, clauses string, args ...any) ([]T, error) {
	return t.allOf(r, lookup{query: t.selectFrom + clauses, args: args})
}

func (t table[T]) allOf(r Reader, l lookup) ([]T, error) {
	var items []T
	err := t.eachOf(r, l, func(item *T) error {
		items = append(items, *item)
		return nil
	})
	return items, err
}

// plain is a field whose Go value the driver can scan into as it is.
func plain[T any, V comparable](column string, at func(*T) *V, stored func(V) any) field[T] {
	return field[T]{
		column: column,
		value:  func(t *T) any { return stored(*at(t)) },
		target: func(t *T) any { return at(t) },
		same:   func(a, b *T) bool { return *at(a) == *at(b) },
	}
}

func text[T any, S ~string](column string, at func(*T) *S) field[T] {
	return plain(column, at, func(s S) any { return string(s) })
}

// freeText is text that may hold U+0000.
func freeText[T any](column string, at func(*T) *string) field[T] {
	f := plain(column, at, func(s string) any { return append([]byte{}, s...) })
	f.target = func(t *T) any { return (*storedText)(at(t)) }
	return f
}

func number[T any, N int | int64](column string, at func(*T) *N) field[T] {
	return plain(column, at, func(n N) any { return int64(n) })
}

func flag[T any](column string, at func(*T) *bool) field[T] {
	return plain(column, at, func(b bool) any { return b })
}

// mark is a flag that is stored as "1", or as nothing: the form that the audit's chain needs of a column that was added later.
func mark[T any](column string, at func(*T) *bool) field[T] {
	f := plain(column, at, func(set bool) any {
		if set {
			return "1"
		}
		return ""
	})
	f.target = func(t *T) any { return (*storedMark)(at(t)) }
	return f
}

type storedMark bool

func (m *storedMark) Scan(stored any) error {
	*m = textOf(stored) != ""
	return nil
}

func moment[T any](column string, at func(*T) *time.Time) field[T] {
	f := plain(column, at, func(t time.Time) any { return micros(t) })
	f.target = func(t *T) any { return (*storedTime)(at(t)) }
	return f
}

// spelled is a place or an account, which is stored as it is written.
func spelled[T any, V interface {
	comparable
	fmt.Stringer
}](column string, at func(*T) *V) field[T] {
	f := plain(column, at, func(v V) any { return v.String() })
	f.target = func(t *T) any { return storedSpelling{any(at(t)).(encoding.TextUnmarshaler)} }
	return f
}

type storedSpelling struct{ encoding.TextUnmarshaler }

func (s storedSpelling) Scan(stored any) error {
	text, _ := stored.(string)
	return s.UnmarshalText([]byte(text))
}

func rawJSON[T any](column string, at func(*T) *[]byte) field[T] {
	return field[T]{
		column: column,
		value:  func(t *T) any { return string(*at(t)) },
		target: func(t *T) any { return at(t) },
		same:   func(a, b *T) bool { return bytes.Equal(*at(a), *at(b)) },
	}
}

func list[T, E any](column string, at func(*T) *[]E) field[T] {
	return field[T]{
		column: column,
		value:  func(t *T) any { return storedList[E](*at(t)) },
		target: func(t *T) any { return (*storedList[E])(at(t)) },
		same:   func(a, b *T) bool { return sameList(*at(a), *at(b)) },
	}
}

// sameList takes the short way for empty lists, which most are.
func sameList[E any](a, b []E) bool {
	if len(a) == 0 || len(b) == 0 {
		return len(a) == len(b)
	}
	return reflect.DeepEqual(a, b)
}

func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

type storedTime time.Time

func (t *storedTime) Scan(stored any) error {
	n, ok := stored.(int64)
	if !ok {
		return fmt.Errorf("a stored time is a %T", stored)
	}
	if n != 0 {
		*t = storedTime(time.UnixMicro(n).UTC())
	}
	return nil
}

type storedList[E any] []E

func (l storedList[E]) Value() (driver.Value, error) {
	if len(l) == 0 {
		return "[]", nil
	}
	encoded, err := json.Marshal([]E(l))
	return string(encoded), err
}

func (l *storedList[E]) Scan(stored any) error {
	encoded, _ := stored.(string)
	if encoded == "[]" {
		return nil
	}
	return json.Unmarshal([]byte(encoded), (*[]E)(l))
}

// object is a struct that is stored as JSON, and as no text at all if it is zero.
func object[T, V any](column string, at func(*T) *V) field[T] {
	return field[T]{
		column: column,
		value:  func(t *T) any { return storedObject[V]{at(t)} },
		target: func(t *T) any { return storedObject[V]{at(t)} },
		same:   func(a, b *T) bool { return reflect.DeepEqual(at(a), at(b)) },
	}
}

type storedObject[V any] struct{ at *V }

func (o storedObject[V]) Value() (driver.Value, error) {
	if reflect.ValueOf(o.at).Elem().IsZero() {
		return "", nil
	}
	encoded, err := json.Marshal(o.at)
	return string(encoded), err
}

func (o storedObject[V]) Scan(stored any) error {
	encoded, _ := stored.(string)
	if encoded == "" {
		return nil
	}
	return json.Unmarshal([]byte(encoded), o.at)
}
