package watch

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/console"
)

// LineHelp lists the lines that can be typed where there is no terminal.
const LineHelp = "approve ID, session ID, always ID, deny ID [COMMENT], stop ID [COMMENT], or quit"

// watchByLines prints requests, and reads decisions a line at a time. A line must name a request
// that was printed, so none that was typed ahead can land on another. It outlives its input, since
// `assent approve` can still answer.
func watchByLines(ctx context.Context, gate *client.Client, person string, updates <-chan update) error {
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
			reportState(last, u, person)
			last = u
			if u.request != nil {
				reportRequest(&printed, *u.request, person)
			}
		case line := <-lines:
			if strings.TrimSpace(line) == "quit" {
				return nil
			}
			if err := decideByLine(ctx, gate, person, &printed, line); err != nil {
				console.Warn("%s", redact.Line(err.Error()))
			}
		}
	}
}

func reportState(last, now update, person string) {
	switch {
	case now.connected && !last.connected:
		fmt.Printf("Watching as %s. Type %s.\n", redact.Line(person), LineHelp)
	case last.connected && !now.connected:
		fmt.Println("The connection to the gate is lost. Reconnecting…")
	}
	switch now.pausedBy {
	case last.pausedBy:
	case "":
		fmt.Println("The gate is no longer paused.")
	default:
		fmt.Printf("The gate is paused by %s.\n", redact.Line(now.pausedBy))
	}
}

func reportRequest(printed *queue, r api.Request, person string) {
	at := printed.index(r.ID)
	newOffer := at >= 0 && (*printed)[at].ForSession == "" && r.ForSession != ""
	joined, left := printed.put(r, person)
	switch {
	case joined:
		fmt.Printf("\n%s\n", card.Describe(r, time.Now(), console.Columns()))
	case left:
		fmt.Println(redact.Line(r.ID + ": " + r.Message))
	case newOffer:
		fmt.Println(redact.Line(r.ID + ": For this session would now cover " + r.ForSession))
	}
}

func decideByLine(ctx context.Context, gate *client.Client, person string, printed *queue, line string) error {
	words := strings.Fields(line)
	if len(words) == 0 {
		return nil
	}
	decision := map[string]api.Decision{
		"approve": api.ApproveOnce, "confirm": api.ApproveOnce, "session": api.ApproveSession, "always": api.ApproveAlways,
		"deny": api.Deny, "cancel": api.Deny, "stop": api.Deny,
	}[words[0]]
	if decision == "" || len(words) < 2 || len(words) > 2 && decision != api.Deny {
		return errors.New("that line decided nothing; type " + LineHelp)
	}
	id, err := CompleteID(words[1], *printed)
	if err != nil {
		return err
	}
	answer := api.Verdict{Decision: decision, Comment: strings.Join(words[2:], " "), Stop: words[0] == "stop"}
	r, err := gate.Decide(ctx, id, answer)
	if err != nil {
		return err
	}
	printed.put(r, person)
	fmt.Println(DescribeDecision(r))
	if answer.Stop {
		fmt.Println(describeStop(r))
	}
	return nil
}
