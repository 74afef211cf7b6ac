package inbox

import (
	"html/template"
	"strings"
	"time"

	"github.com/assent/assent/api"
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
		"explain": approval.Explain,
		"title":   card.Title, "source": card.SourceOf, "rules": card.Rules,
		"duration": card.Remaining, "words": words, "standing": standing, "ending": ending, "asked": asked,
	}
}

func visible(s string) string {
	shown, _ := redact.Visible(s)
	return shown
}

// words turns one of the gate's own codes, such as not_run, into "Not run".
func words(code string) string {
	if code == "" {
		return ""
	}
	return strings.ToUpper(code[:1]) + strings.ReplaceAll(code[1:], "_", " ")
}

// badge is a state in a word or two, with the class that colours it.
type badge struct{ Tone, Label string }

// standing never lets "approved" pass for "succeeded".
func standing(r api.Request) badge {
	switch r.Status {
	case api.StatusPending:
		return badge{"accent", "Pending"}
	case api.StatusDenied:
		return badge{"bad", "Denied"}
	case api.StatusUndeliverable:
		return badge{"warn", "Undeliverable"}
	case api.StatusApproved:
		switch r.Outcome {
		case "":
			return badge{"good", "Approved"}
		case api.OutcomeRunning, api.OutcomeSucceeded:
			return badge{"good", "Approved · " + string(r.Outcome)}
		}
		return badge{"warn", "Approved · " + strings.ToLower(eventTitle(string(r.Outcome)))}
	}
	return badge{"", words(string(r.Status))}
}

// ending says who or what ended a request.
func ending(r api.Request) string {
	switch {
	case r.Status == api.StatusPending:
		return ""
	case r.DecidedBySurface == approval.SurfaceGrant:
		return "by a grant from " + redact.Line(r.DecidedBy)
	case r.DecidedBySurface == approval.SurfaceRule:
		return "by a rule"
	case r.DecidedBySurface == approval.SurfaceDefault:
		return "by default"
	case card.Sandboxed(r):
		return "inside the sandbox"
	case r.Reason == api.ReasonPaused && r.Status == api.StatusDenied:
		return "the gate was paused"
	case len(approval.CoApprovers(r)) > 0:
		return redact.Line("by " + r.DecidedBy + " via " + r.DecidedBySurface + ", with " + approval.AllOf(approval.CoApprovers(r)))
	case r.DecidedBy != "":
		return redact.Line("by " + r.DecidedBy + " via " + r.DecidedBySurface)
	case r.Reason == api.ReasonNoSurface:
		return "there was nowhere to ask"
	}
	return redact.Line(approval.Explain(r.Reason))
}
