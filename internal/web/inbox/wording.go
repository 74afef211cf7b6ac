package inbox

import (
	"html/template"
	"strings"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/redact"
)

// wording is what templates may call. Every text that is not the gate's own goes through line or
// text exactly once, unless package card has done that.
func wording() template.FuncMap {
	return template.FuncMap{
		"line": redact.Line, "text": visible,
		"list":       func(items []string) string { return redact.Line(strings.Join(items, ", ")) },
		"oneOf":      func(names []string) string { return redact.Line(approval.OneOf(names)) },
		"iso":        func(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) },
		"add":        func(a, b int) int { return a + b },
		"explain":    card.Explain,
		"notWaiting": func() string { return card.NotWaiting },
		"title":      card.Title, "source": card.SourceOf, "rules": card.Rules,
		"duration": card.Remaining, "words": words, "standing": card.BadgeOf, "ending": card.Cause, "asked": asked,
		"fieldLabel": fieldLabel, "accountHelp": accountHelp,
		"limit": func(projects []string) string { return redact.Line(describeLimit(projects)) },
	}
}

func visible(s string) string {
	shown, _ := redact.Visible(s)
	return shown
}

// words turns one of the gate's own codes, such as not_run, into "Not run".
func words(code string) string { return card.Capitalised(strings.ReplaceAll(code, "_", " ")) }

// describeLimit says which projects a limit covers. It is not yet visible.
func describeLimit(projects []string) string {
	switch {
	case len(projects) == 0:
		return "All projects"
	case approval.CoversNothing(projects):
		return "No project"
	}
	return "Only " + strings.Join(projects, ", ")
}

// accountHelp says how to write an account of a service.
func accountHelp(kind chat.Kind) string {
	return card.Capitalised(strings.ReplaceAll(kind.AccountHelp, "`", ""))
}
