package watch

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/util/console"
)

// choiceKeys has the key of each of a question's choices.
const choiceKeys = "1234567890"

// withNumberedChoices is a request for the screen, each of whose choices starts with its key. If it
// takes several, a box says whether the choice is ticked.
func withNumberedChoices(r api.Request, ticked []string) api.Request {
	numbered := make([]string, len(r.Choices))
	for i, choice := range r.Choices {
		box := ""
		if r.Multiple {
			box = "[ ]"
		}
		if slices.Contains(ticked, choice) {
			box = "[x]"
		}
		numbered[i] = console.Joined(" ", strconv.Itoa((i+1)%len(choiceKeys))+".", box, choice)
	}
	r.Choices = numbered
	return r
}

// choiceOf returns the choice that a key stands for.
func choiceOf(r api.Request, key string) (choice string, found bool) {
	at := strings.Index(choiceKeys, key)
	if len(key) != 1 || at < 0 || at >= len(r.Choices) {
		return "", false
	}
	return r.Choices[at], true
}

// pressOnQuestion handles a key that answers the shown question, or leads to an answer.
func (s *screen) pressOnQuestion(key string) (answer []string, handled bool) {
	choice, isChoice := choiceOf(*s.shown, key)
	switch {
	case isChoice && s.shown.Multiple:
		s.toggle(choice)
	case isChoice:
		answer = []string{choice}
	case (key == "\r" || key == "\n") && len(s.ticked) > 0:
		answer = s.ticked
	case key == "t" && s.shown.TakesText():
		s.typing = anAnswer
	default:
		return nil, false
	}
	return answer, true
}

func (s *screen) toggle(choice string) {
	s.describedAt = time.Time{} // the text has the boxes
	if at := slices.Index(s.ticked, choice); at >= 0 {
		s.ticked = slices.Delete(s.ticked, at, at+1)
		return
	}
	s.ticked = append(s.ticked, choice)
}

// answerKeys names the keys that answer the shown question.
func (s *screen) answerKeys() []string {
	var keys []string
	switch {
	case len(s.ticked) > 0:
		keys = append(keys, "number ticks", "Enter sends")
	case s.shown.Multiple:
		keys = append(keys, "number ticks")
	case len(s.shown.Choices) > 0:
		keys = append(keys, "number answers")
	}
	if s.shown.TakesText() {
		keys = append(keys, "t type")
	}
	return keys
}

// chosenByNumber returns the choices that some typed numbers stand for.
func chosenByNumber(r api.Request, numbers []string) ([]string, error) {
	var chosen []string
	for _, number := range numbers {
		choice, found := choiceOf(r, number)
		if !found {
			return nil, fmt.Errorf("%s has no choice %q; give the numbers that stand before its choices", r.ID, number)
		}
		chosen = append(chosen, choice)
	}
	return chosen, nil
}
