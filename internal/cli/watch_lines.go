package cli

import (
	"bufio"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/redact"
)

const lineHelp = "approve ID, session ID, always ID, deny ID [COMMENT], stop ID [COMMENT], or quit"

// watchByLines decides only by the id of a request that it has printed, so no line that was typed
// ahead can land on another. It outlives its input, since `assent approve` can still answer.
func watchByLines(ctx context.Context, s session, updates <-chan update) error {
	lines := make(chan string)
	go func() {
		for input := bufio.NewScanner(os.Stdin); input.Scan(); {
			lines <- input.Text()
		}
	}()
	var printed queue
	var last update
	for {
		select {
		case <-ctx.Done():
			return nil
		case u := <-updates:
			reportState(last, u, s.person)
			if last = u; u.request != nil {
				reportRequest(&printed, *u.request, s.person)
			}
		case line := <-lines:
			if strings.TrimSpace(line) == "quit" {
				return nil
			}
			if err := decideByLine(ctx, s, &printed, line); err != nil {
				warn("%s", redact.Line(err.Error()))
			}
		}
	}
}

func reportState(last, now update, person string) {
	switch {
	case now.connected && !last.connected:
		say("Watching as %s. Type %s.", redact.Line(person), lineHelp)
	case last.connected && !now.connected:
		say("The connection to the gate is lost. Reconnecting…")
	}
	switch now.pausedBy {
	case last.pausedBy:
	case "":
		say("The gate is no longer paused.")
	default:
		say("The gate is paused by %s.", redact.Line(now.pausedBy))
	}
}

func reportRequest(printed *queue, r api.Request, person string) {
	at := printed.index(r.ID)
	newOffer := at >= 0 && (*printed)[at].ForSession == "" && r.ForSession != ""
	switch joined, left := printed.put(r, person); {
	case joined:
		say("\n%s", card.DescribeFolded(r, time.Now(), columns()))
	case left:
		say("%s", redact.Line(r.ID+": "+r.Message))
	case newOffer:
		say("%s", redact.Line(r.ID+": For this session would now cover "+r.ForSession))
	}
}

func decideByLine(ctx context.Context, s session, printed *queue, line string) error {
	words := strings.Fields(line)
	if len(words) == 0 {
		return nil
	}
	decision := map[string]api.Decision{
		"approve": api.ApproveOnce, "confirm": api.ApproveOnce, "session": api.ApproveSession, "always": api.ApproveAlways,
		"deny": api.Deny, "cancel": api.Deny, "stop": api.Deny,
	}[words[0]]
	if decision == "" || len(words) < 2 || len(words) > 2 && decision != api.Deny {
		return errors.New("that line decided nothing; type " + lineHelp)
	}
	id, err := complete(words[1], *printed)
	if err != nil {
		return err
	}
	verdict := api.Verdict{Decision: decision, Comment: strings.Join(words[2:], " "), Stop: words[0] == "stop"}
	r, err := s.Decide(ctx, id, verdict)
	if err != nil {
		return err
	}
	printed.put(r, s.person)
	if say("%s", decided(r)); verdict.Stop {
		say("%s", stopped(r))
	}
	return nil
}
