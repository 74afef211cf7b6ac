package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode/utf16"

	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/console"
)

// say prints a line on standard output. Like console.Warn and a table's cells, it takes text that is
// already safe: whatever is not the program's own goes through redact first, and only once.
func say(format string, args ...any) { fmt.Printf(format+"\n", args...) }

// safe makes each text fit to print within a line.
func safe(texts ...string) []string {
	lines := make([]string, len(texts))
	for i, text := range texts {
		lines[i] = redact.Line(text)
	}
	return lines
}

// listing prints items as a table, or as the API's list with --json.
type listing[T any] struct {
	header string // tab-separated; empty for none
	row    func(T) []string
	empty  string // said in place of a table with no rows
	asJSON bool
}

func (l *listing[T]) addFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&l.asJSON, "json", false, `print {"items": […], "next": ""}`)
	return cmd
}

func (l *listing[T]) print(items []T) error {
	if l.asJSON {
		return printJSON(api.List[T]{Items: append([]T{}, items...)})
	}
	if len(items) == 0 {
		say("%s", l.empty)
		return nil
	}
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	if l.header != "" {
		_, _ = fmt.Fprintln(table, l.header) // a Builder cannot fail
	}
	for _, item := range items {
		_, _ = fmt.Fprintln(table, strings.Join(l.row(item), "\t"))
	}
	_ = table.Flush()
	for line := range strings.Lines(aligned.String()) {
		if _, err := fmt.Println(strings.TrimRight(line, " \n")); err != nil {
			return err
		}
	}
	return nil
}

func printJSON[T any](value T) error {
	text, err := terminalJSON(value)
	if err != nil {
		return err
	}
	_, err = fmt.Print(text)
	return err
}

// terminalJSON encodes a value as JSON that is safe to print. Whatever redact would spell out
// becomes a \u escape, which keeps the value.
func terminalJSON[T any](value T) (string, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return "", fmt.Errorf("encode the JSON: %w", err)
	}
	var out strings.Builder
	for _, c := range encoded.String() {
		if c <= '~' || redact.Line(string(c)) == string(c) {
			out.WriteRune(c)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, c) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String(), nil
}

// advise prints one of the program's own sentences on standard error.
func (a *app) advise(message string) { console.Warn("%s", redact.Line(a.Spell(message))) }

// tell prints a line that may hold paths and commands.
func (a *app) tell(format string, args ...any) {
	say("%s", redact.Line(a.Spell(fmt.Sprintf(format, args...))))
}
