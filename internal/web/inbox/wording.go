package inbox

import (
	"html/template"
	"strings"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/redact"
)

// wording is what templates may call. Every text that is not the gate's own goes through line or
// text exactly once, unless package card has done that.
func wording() template.FuncMap {
	return template.FuncMap{
		"line": redact.Line, "text": visible,
		"list":    func(items []string) string { return redact.Line(strings.Join(items, ", ")) },
		"oneOf":   func(names []string) string { return redact.Line(approval.OneOf(names)) },
		"iso":     func(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) },
		"add":     func(a, b int) int { return a + b },
		"explain": card.Explain,
		"title":   card.Title, "source": card.SourceOf, "rules": card.Rules,
		"duration": card.Remaining, "words": words, "standing": card.BadgeOf, "ending": card.Cause, "asked": asked,
		"fieldLabel": fieldLabel,
	}
}

func visible(s string) string {
	shown, _ := redact.Visible(s)
	return shown
}

// words turns one of the gate's own codes, such as not_run, into "Not run".
func words(code string) string { return card.Capitalised(strings.ReplaceAll(code, "_", " ")) }
