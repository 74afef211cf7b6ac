package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// event is a line of `go test -json`.
type event struct {
	Action, Package, Test, Output string
	Elapsed                       float64
}

type results struct {
	passed, failed int
	skipped        map[string][]string // the reason → the tests
}

// tally prints a line for each package, and the output of whatever failed.
func tally(events io.Reader, out io.Writer) (results, error) {
	found := results{skipped: map[string][]string{}}
	type test struct{ pkg, name string }
	output := map[test][]string{}
	for decoder := json.NewDecoder(events); ; {
		var e event
		if err := decoder.Decode(&e); errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return found, err
		}
		key := test{e.Package, e.Test}
		var text string
		switch {
		case e.Action == "build-output":
			text = e.Output
		case e.Action == "output" && !strings.HasPrefix(e.Output, "=== "):
			output[key] = append(output[key], e.Output)
		case e.Action == "pass" && e.Test == "":
			text = fmt.Sprintf("ok  \t%s\t%.1fs\n", e.Package, e.Elapsed)
		case e.Action == "pass":
			found.passed++
		case e.Action == "skip" && e.Test != "":
			reason := skipReason(output[key])
			found.skipped[reason] = append(found.skipped[reason], e.Test)
		case e.Action == "fail" && e.Test != "":
			found.failed++
			text = strings.Join(output[key], "")
		case e.Action == "fail": // a panic or a timeout leaves its output with a test that never ends
			for other, lines := range output {
				if other.pkg == e.Package {
					text += strings.Join(lines, "")
				}
			}
		}
		if e.Action == "pass" || e.Action == "fail" || e.Action == "skip" {
			delete(output, key)
		}
		if _, err := io.WriteString(out, text); err != nil {
			return found, err
		}
	}
}

// skipReason is the test's last words, without the place that they came from.
func skipReason(output []string) string {
	for _, line := range slices.Backward(output) {
		if _, words, ok := strings.Cut(line, ".go:"); ok {
			_, words, _ = strings.Cut(words, ": ")
			return strings.TrimSpace(words)
		}
	}
	return "no reason given"
}

func (r results) conclude(out io.Writer, inCI bool) error {
	var text strings.Builder
	skips := 0
	for _, reason := range slices.Sorted(maps.Keys(r.skipped)) {
		fmt.Fprintf(&text, "\nSkipped, %s:\n  %s\n", reason, strings.Join(r.skipped[reason], "\n  "))
		skips += len(r.skipped[reason])
	}
	if _, err := fmt.Fprintf(out, "%s\n%d passed, %d failed, %d skipped\n", &text, r.passed, r.failed, skips); err != nil {
		return err
	}
	if inCI && skips > 0 {
		return errors.New("under CI nothing may be skipped")
	}
	return nil
}
