package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// column is whose figure a cell has.
type column int

const (
	today column = iota
	released
	floor
)

func (c column) String() string { return [...]string{"today", "released", "floor"}[c] }

// figures has a row's figure from each round. A column that was not measured is empty.
type figures [floor + 1][]float64

func onlyToday(rounds ...float64) figures { return figures{today: rounds} }

func (f *figures) add(c column, figure float64) { f[c] = append(f[c], figure) }

// over divides by other figures, round by round.
func (f figures) over(other figures) (ratios figures) {
	for c := range f {
		ratios[c] = divide(f[c], other[c])
	}
	return ratios
}

func divide(these, by []float64) (ratios []float64) {
	for round := range min(len(these), len(by)) {
		ratios = append(ratios, these[round]/by[round])
	}
	return ratios
}

// target is a bound on today's figure, or on that over another column's.
type target struct {
	least bool // the figure must reach the bound, and otherwise must not pass it
	bound float64
	of    column // today stands for the figure itself
}

func atLeast(bound float64) target { return target{least: true, bound: bound} }
func atMost(bound float64) target  { return target{bound: bound} }

func (t target) times(c column) target {
	t.of = c
	return t
}

// judge says how figures stand against the target.
func (t target) judge(f figures) string {
	words := fmt.Sprintf("at most %g", t.bound)
	if t.least {
		words = fmt.Sprintf("at least %g", t.bound)
	}
	rounds := f[today]
	if t.of != today {
		words += " × " + t.of.String()
		rounds = divide(f[today], f[t.of])
	}
	if len(rounds) == 0 {
		return words + ": not measured"
	}
	figure, verdict := median(rounds), "MISSED"
	if (t.least && figure >= t.bound) || (!t.least && figure <= t.bound) {
		verdict = "met"
	}
	words += fmt.Sprintf(": %s, %.2f", verdict, figure)
	if len(rounds) > 1 {
		words += fmt.Sprintf(" (%.2f to %.2f)", slices.Min(rounds), slices.Max(rounds))
	}
	return words
}

// table prints each line at once, so its columns have fixed widths.
type table struct{ out io.Writer }

func (t table) say(format string, args ...any) { _, _ = fmt.Fprintf(t.out, format+"\n", args...) }

func (t table) line(name, today, released, floor, target string) {
	t.say("%s", strings.TrimRight(fmt.Sprintf("%-60s %11s %11s %11s   %s", name, today, released, floor, target), " "))
}

func (t table) heading(title string) {
	t.say("")
	t.line(title, today.String(), released.String(), floor.String(), "target")
}

// row prints the median of each column's rounds, in a format such as "%.1f ms". It leaves out a row that today's gate
// has no figure for, such as PostgreSQL's time on SQLite.
func (t table) row(name, format string, f figures, targets ...target) {
	if len(f[today]) == 0 {
		return
	}
	cell := func(c column) string {
		if len(f[c]) == 0 {
			return "-"
		}
		return fmt.Sprintf(format, median(f[c]))
	}
	var verdicts []string
	for _, target := range targets {
		verdicts = append(verdicts, target.judge(f))
	}
	t.line("  "+name, cell(today), cell(released), cell(floor), strings.Join(verdicts, "; "))
}

func median[T float64 | time.Duration](values []T) T {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
