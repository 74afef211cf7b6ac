package chaos

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/audit"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/store"
)

// lifeStory is every order in which a request's steps may stand in the audit.
var lifeStory = regexp.MustCompile(
	`^requested( voted| edited)*( answered| denied| expired| cancelled| undeliverable| approved( not_run| claimed( unknown| not_run)?( succeeded| failed)?)?)?$`)

// auditFault says how a request's entries, oldest first, disagree with it, or is empty.
func auditFault(r api.Request, entries []api.AuditEntry) string {
	var steps []string
	for _, e := range entries {
		if e.Event == string(r.Status) && (e.Person != r.DecidedBy || e.Surface != r.DecidedBySurface || e.Decision != r.Decision) {
			return fmt.Sprintf("the audit has %s by %q via %q", e.Decision, e.Person, e.Surface)
		}
		if approval.ChangesState(e.Event) {
			steps = append(steps, e.Event)
		}
	}
	last := string(r.Outcome)
	switch {
	case r.Outcome == api.OutcomeRunning:
		last = "claimed"
	case r.Status == api.StatusPending:
		last = "(requested|voted|edited)"
	case r.Outcome == "":
		last = string(r.Status)
	}
	story := strings.Join(steps, " ")
	if ends, _ := regexp.MatchString(last+"$", story); !ends || !lifeStory.MatchString(story) {
		return "the audit has: " + story
	}
	return ""
}

// chainFault says why the audit's chain does not verify, or covers too few requests, or is empty.
func chainFault(ctx context.Context, database string, leastRequests int) string {
	report, err := audit.Verify(store.AuditRecord(ctx, database), audit.Expected{Retention: math.MaxInt64})
	if err != nil {
		return "its chain does not verify: " + err.Error()
	}
	if report.Requests < int64(leastRequests) {
		return fmt.Sprintf("its chain covers %d requests, of at least %d", report.Requests, leastRequests)
	}
	return ""
}

// cardIsTrue reports whether a message is closed, and tells how its request ended.
func cardIsTrue(card telegramtest.Message, r api.Request) bool {
	return len(card.Buttons) == 0 && tellsEnding(card.Text, r)
}

// tellsEnding reports whether a card's text shows how a request ended, who decided it and where.
func tellsEnding(text string, r api.Request) bool {
	status := string(r.Status)
	if r.Kind == api.KindQuestion && r.Status == api.StatusDenied && r.Reason == api.ReasonPerson {
		status = "skipped"
	}
	wanted := []string{" " + status, strings.ReplaceAll(string(r.Outcome), "_", " ")}
	if r.DecidedBy != "" {
		wanted = append(wanted, r.DecidedBy, " by "+r.DecidedByActor+" via "+r.DecidedBySurface)
	}
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			return false
		}
	}
	return true
}
