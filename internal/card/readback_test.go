package card_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/assent/assent/internal/card"
)

// This file reads arguments back from what is shown, knowing only what a person can see.

// frame is a block and the line above it.
type frame struct{ caption, text string }

func cardFrames(m card.Message) []frame {
	var frames []frame
	for _, s := range m.Spans {
		above := strings.Split(covered(m.Text, card.Span{Length: max(s.Offset-1, 0)}), "\n")
		caption := above[len(above)-1]
		// A short reason stands on its caption's line.
		if s.Kind == card.Pre || s.Kind == card.Code && reasonPattern.MatchString(caption) {
			frames = append(frames, frame{caption, covered(m.Text, s)})
		}
	}
	return frames
}

func sheetFrames(sheet string) []frame {
	var frames []frame
	caption, open := "", false
	for line := range strings.SplitSeq(sheet, "\n") {
		text, framed := strings.CutPrefix(line, "  │ ")
		switch {
		case !framed:
			caption = line
		case open:
			frames[len(frames)-1].text += "\n" + text
		default:
			frames = append(frames, frame{caption, text})
		}
		open = framed
	}
	return frames
}

const keyPattern = `(?:[\w-]+|"(?:[^"\\]|\\.)*")`

var (
	escapePattern = regexp.MustCompile(`⟨(TAB|CR|LF|U\+[0-9A-F]+)⟩`)
	fieldPattern  = regexp.MustCompile(`^(` + keyPattern + `(?:\.` + keyPattern + `|\[\d+\])*): (.*)$`)
	stepPattern   = regexp.MustCompile(keyPattern + `|\[\d+\]`)
	reasonPattern = regexp.MustCompile(`^💬 In the agent's own words \((\w+)\):$`)
	controls      = regexp.MustCompile(`[\x00-\x1f]`)
)

func unescape(shown string) string {
	shown = strings.ReplaceAll(shown, "⇥   ", "\t")
	return escapePattern.ReplaceAllStringFunc(shown, func(escape string) string {
		name := strings.Trim(escape, "⟨⟩")
		if code, err := strconv.ParseInt(strings.TrimPrefix(name, "U+"), 16, 32); err == nil {
			return string(rune(code))
		}
		return map[string]string{"TAB": "\t", "CR": "\r", "LF": "\n"}[name]
	})
}

func decode(t *testing.T, text string) (value any) {
	t.Helper()
	dec := json.NewDecoder(strings.NewReader(controls.ReplaceAllStringFunc(text, func(c string) string {
		return fmt.Sprintf(`\u%04x`, c[0])
	})))
	dec.UseNumber()
	if err := dec.Decode(&value); err != nil || dec.More() {
		t.Errorf("%q is not one value: %v", text, err)
	}
	return value
}

// leaves maps the path of each simple or empty value to that value.
type leaves map[string]any

func (l leaves) add(path string, value any) leaves {
	object, _ := value.(map[string]any)
	list, _ := value.([]any)
	for key, inner := range object {
		l.add(path+strconv.Quote(key), inner)
	}
	for i, inner := range list {
		l.add(fmt.Sprintf("%s[%d]", path, i), inner)
	}
	if len(object)+len(list) == 0 && path != "" {
		l[path] = value
	}
	return l
}

func readBack(t *testing.T, frames []frame) leaves {
	t.Helper()
	found := leaves{}
	add := func(shownPath string, value any) {
		found.add(strings.Join(stepsOf(t, shownPath), ""), value)
	}
	for i, f := range frames {
		text := unescape(f.text)
		switch path, named := strings.CutPrefix(unescape(f.caption), "Argument "); {
		case named:
			add(strings.TrimSuffix(path, ":"), text)
		case reasonPattern.MatchString(f.caption):
			add(reasonPattern.FindStringSubmatch(f.caption)[1], text)
		case f.caption == "Arguments:" || f.caption == "Other arguments:":
			for line := range strings.SplitSeq(text, "\n") {
				field := fieldPattern.FindStringSubmatch(line)
				if field == nil {
					t.Fatalf("%q is not a field", line)
				}
				add(field[1], decode(t, field[2]))
			}
		case i == 0 && !strings.HasPrefix(f.caption, "💬"):
			add("command", text)
		}
	}
	return found
}

func stepsOf(t *testing.T, path string) []string {
	t.Helper()
	steps := stepPattern.FindAllString(path, -1)
	for i, step := range steps {
		switch step[0] {
		case '[':
		case '"':
			steps[i] = fmt.Sprintf("%q", decode(t, step))
		default:
			steps[i] = strconv.Quote(step)
		}
	}
	return steps
}
