package watch

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/console"
)

// lineHelp lists the lines that can be typed where there is no terminal.
const lineHelp = "approve ID [REVISION], session ID, always ID, deny ID [COMMENT], stop ID [COMMENT], answer ID TEXT, choose ID NUMBER…, or quit"

// watchByLines prints requests, and reads decisions a line at a time. A line must name a request
// that was printed, so none that was typed ahead can land on another. For the same reason it must name
// the revision of an edited call. It outlives its input, since `assent approve` can still answer.
func watchByLines(ctx context.Context, gate *client.Client, person string, updates <-chan update) error {
	lines := make(chan string)
	go func() {
		for input := bufio.NewScanner(os.Stdin); input.Scan(); {
			lines <- input.Text()
		}
	}()
	var printed queue
	var last update
	ended := ownEndings{}
	for {
		select {
		case <-ctx.Done():
			return nil
		case u := <-updates:
			reportState(last, u, person)
			last = u
			if u.request != nil {
				reportRequest(&printed, ended, *u.request, person)
			}
		case line := <-lines:
			if strings.TrimSpace(line) == "quit" {
				return nil
			}
			if err := decideByLine(ctx, gate, person, &printed, ended, line); err != nil {
				console.Warn("%s", redact.Line(err.Error()))
			}
		}
	}
}

func reportState(last, now update, person string) {
	switch {
	case now.connected && !last.connected:
		fmt.Printf("Watching as %s. Type %s.\n", redact.Line(person), lineHelp)
	case last.connected && !now.connected:
		fmt.Println("The connection to the gate is lost. Reconnecting…")
	}
	switch now.pausedProjects {
	case last.pausedProjects:
	case "":
		fmt.Println("No project is paused any more.")
	default:
		fmt.Printf("Paused projects: %s.\n", now.pausedProjects)
	}
	switch now.pausedBy {
	case last.pausedBy:
	case "":
		fmt.Println("The gate is no longer paused.")
	default:
		fmt.Printf("The gate is paused by %s.\n", redact.Line(now.pausedBy))
	}
}

func reportRequest(printed *queue, ended ownEndings, r api.Request, person string) {
	isNews := ended.admit(r)
	if !isNews {
		return
	}
	at := printed.index(r.ID)
	r = offeredTo(person, r)
	newOffer := at >= 0 && (*printed)[at].ForSession == "" && r.ForSession != ""
	newEdit := at >= 0 && (*printed)[at].Revision != r.Revision
	joined, left := printed.put(r, person)
	switch {
	case joined, newEdit && !left:
		printRequest(r)
	case left:
		fmt.Println(redact.Line(r.ID + ": " + r.Message))
	case newOffer:
		fmt.Println(redact.Line(r.ID + ": For this session would now cover " + r.ForSession))
	}
}

// printRequest adds the line to type, where `approve ID` would not do.
func printRequest(r api.Request) {
	fmt.Printf("\n%s\n", card.Describe(withNumberedChoices(r, nil), time.Now(), console.Columns()))
	id := redact.Line(r.ID)
	if r.Revision > 0 {
		fmt.Printf("To approve the edited call, type: approve %s %d\n", id, r.Revision)
	}
	if len(r.Choices) > 0 {
		fmt.Printf("To pick from its choices, type: choose %s NUMBER\n", id)
	}
	if r.TakesText() {
		fmt.Printf("To answer in your own words, type: answer %s TEXT\n", id)
	}
}

var errNoSuchLine = errors.New("that line decided nothing; type " + lineHelp)

func decideByLine(ctx context.Context, gate *client.Client, person string, printed *queue, ended ownEndings, line string) error {
	words := strings.Fields(line)
	if len(words) == 0 {
		return nil
	}
	if len(words) == 1 {
		return errNoSuchLine
	}
	id, err := CompleteID(words[1], *printed)
	if err != nil {
		return err
	}
	meant, err := readLine((*printed)[printed.index(id)], words[0], words[2:])
	if err != nil {
		return err
	}
	r, err := meant.send(ctx, gate, id)
	if err != nil {
		return err
	}
	ended.add(r)
	printed.put(r, person)
	fmt.Println(DescribeDecision(r))
	if meant.Stop {
		fmt.Println(describeStop(r))
	}
	return nil
}

// readLine returns what a line says of a request. Rest is its words after the verb and the id.
func readLine(r api.Request, verb string, rest []string) (meant reply, err error) {
	switch verb {
	case "approve", "confirm":
		meant.Verdict, err = approvalAt(api.ApproveOnce, rest)
	case "session":
		meant.Verdict, err = approvalAt(api.ApproveSession, rest)
	case "always":
		meant.Verdict, err = approvalAt(api.ApproveAlways, rest)
	case "deny", "cancel", "skip", "stop":
		meant.Verdict = api.Verdict{Decision: api.Deny, Comment: strings.Join(rest, " "), Stop: verb == "stop"}
	case "answer":
		meant.answer = []string{strings.Join(rest, " ")}
	case "choose":
		meant.answer, err = chosenByNumber(r, rest)
	}
	if err == nil && !meant.given() {
		return meant, errNoSuchLine
	}
	return meant, err
}

// approvalAt is an approval of the revision that some words name, or with none, of the agent's own call.
func approvalAt(decision api.Decision, words []string) (api.Verdict, error) {
	if len(words) == 0 {
		return api.Verdict{Decision: decision}, nil
	}
	revision, err := strconv.Atoi(strings.Join(words, " "))
	if err != nil {
		return api.Verdict{}, errNoSuchLine
	}
	return api.Verdict{Decision: decision, Revision: revision}, nil
}
