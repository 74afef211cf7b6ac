package card

import (
	"strings"

	"github.com/assent/assent/api"
)

// Style is a button's colour. The zero value is the app's own.
type Style string

// The styles.
const (
	Success Style = "success"
	Danger  Style = "danger"
)

// Button is one choice under a card. A tap sends Data back.
type Button struct {
	Label, Data string
	Style       Style
}

const (
	oncePrefix    = "appr:o:"
	sessionPrefix = "appr:s:"
	alwaysPrefix  = "appr:a:"
	denyPrefix    = "appr:d:"
	confirmPrefix = "act:confirm:"
	cancelPrefix  = "act:cancel:"
	maxButtonID   = 56
)

// ParseButton reads a button's data, which anyone can forge: it names a choice, and proves nothing.
func ParseButton(data string) (requestID string, decision api.Decision, ok bool) {
	split := strings.LastIndexByte(data, ':') + 1
	switch data[:split] {
	case oncePrefix, confirmPrefix:
		decision = api.ApproveOnce
	case sessionPrefix:
		decision = api.ApproveSession
	case alwaysPrefix:
		decision = api.ApproveAlways
	case denyPrefix, cancelPrefix:
		decision = api.Deny
	}
	requestID = data[split:]
	if decision == "" || len(requestID) > maxButtonID || !isWord(requestID) {
		return "", "", false
	}
	return requestID, decision, true
}

// ButtonKind is the kind of request that a button's data is for, or "" if ParseButton refuses it.
func ButtonKind(data string) api.Kind {
	if _, _, ok := ParseButton(data); !ok {
		return ""
	}
	if strings.HasPrefix(data, confirmPrefix) || strings.HasPrefix(data, cancelPrefix) {
		return api.KindStaged
	}
	return api.KindParked
}

// isWord reports whether s is one or more of A-Z, a-z, 0-9, _ and -.
func isWord(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '_' && c != '-'
	})
}

// buttons gives each standing approval a row of its own, since a phone would cut its label off in a shared one.
func buttons(r api.Request, approvable bool) [][]Button {
	deny := Button{Label: "❌ Deny", Data: denyPrefix + r.ID, Style: Danger}
	once := Button{Label: "✅ Approve once", Data: oncePrefix + r.ID, Style: Success}
	if r.Kind == api.KindStaged {
		once.Label, once.Data = "✅ Confirm", confirmPrefix+r.ID
		deny.Label, deny.Data = "❌ Cancel", cancelPrefix+r.ID
	}
	if !approvable {
		return [][]Button{{deny}}
	}
	rows := [][]Button{{once, deny}}
	if r.ForSession != "" {
		rows = append(rows, []Button{{Label: "⏱ For this session", Data: sessionPrefix + r.ID}})
	}
	if r.Always != "" {
		rows = append(rows, []Button{{Label: "♻ Always " + r.Always, Data: alwaysPrefix + r.ID}})
	}
	return rows
}
