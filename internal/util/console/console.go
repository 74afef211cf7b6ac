// Package console holds what the commands share in dealing with a terminal: wording, quoting and signals.
package console

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"
)

// Warn prints a line on standard error. Text that is not the program's own must be redacted first.
func Warn(format string, args ...any) { fmt.Fprintf(os.Stderr, "assent: "+format+"\n", args...) }

// LocalTime words a time in this machine's zone.
func LocalTime(t time.Time) string { return t.Local().Format(time.DateTime) }

// Joined lists the texts that are not empty.
func Joined(separator string, texts ...string) string {
	isEmpty := func(text string) bool { return text == "" }
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), isEmpty), separator)
}

// Labelled puts a label before a text, and returns "" for an empty text.
func Labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}

// IsTerminal reports whether a file is a terminal.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Columns is the width of standard output, or 0 if it is no terminal.
func Columns() int {
	width, _, _ := term.GetSize(int(os.Stdout.Fd()))
	return width
}
