package hook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/api"
)

// questionTool is the tool with which Claude asks its user. It wants words, and not a yes or a no.
const questionTool = "AskUserQuestion"

// maxQuestions is how many Claude may ask in one call.
const maxQuestions = 4

// askQuestions puts Claude's questions to its person, and gives Claude the answers. No rule is
// consulted. Questions that reach nobody stay with the keyboard, if there is one.
func (h Hook) askQuestions(ctx context.Context, p *payload, limit deadline) decision {
	questions := field[struct {
		Questions []claudeQuestion `json:"questions"`
	}](p, "tool_input").Questions
	requests, err := h.sendQuestions(ctx, p, questions, limit)
	if errors.Is(err, errAtKeyboard) {
		return decision{}
	}
	if err != nil {
		return h.withoutAnswers(p, "No answer: "+strings.TrimSuffix(err.Error(), ".")+". Do not assume one.")
	}

	answers := map[string]string{}
	var notes []string
	for i, r := range requests {
		if r.Status == api.StatusAnswered {
			answers[questions[i].Question] = questions[i].answerFrom(r)
		} else {
			notes = append(notes, fmt.Sprintf("Question %d: %s", i+1, r.Message))
		}
	}
	note := strings.Join(notes, "\n")
	// They were skipped or ignored, or the session is stopped. At its keyboard Claude could wait all night.
	declined := slices.ContainsFunc(requests, func(r api.Request) bool {
		return r.Status == api.StatusDenied || r.Status == api.StatusExpired
	})
	switch {
	case len(answers) > 0:
		return withAnswers(p, answers, note)
	case declined:
		return decision{effect: deny, reason: "Assent: " + note}
	}
	return h.withoutAnswers(p, note)
}

var errAtKeyboard = errors.New("the agent's person is at its keyboard")

// sendQuestions sends all of a call's questions at once, and returns their requests when each has
// ended. It leaves none open.
func (h Hook) sendQuestions(ctx context.Context, p *payload, questions []claudeQuestion, limit deadline) ([]api.Request, error) {
	if p.err != nil || len(questions) == 0 || len(questions) > maxQuestions {
		return nil, fmt.Errorf("the call must have 1 to %d questions, in the form that the tool describes", maxQuestions)
	}
	gate, err := h.Connect()
	if err != nil {
		return nil, err
	}
	event := h.sessionEvent(p, api.HookQuestion)
	var requests []api.Request
	for i, question := range questions {
		event.Question = new(question.forGate(i+1, len(questions)))
		event.Call.ExpiresIn = api.Duration(limit.expiresIn())
		reply, err := gate.Hook(ctx, event)
		if err == nil && reply.Request == nil {
			err = errAtKeyboard
		}
		if err != nil {
			for _, r := range requests {
				withdraw(ctx, gate, r, limit)
			}
			return nil, err
		}
		requests = append(requests, *reply.Request)
	}
	// Each needs a waiter of its own, or the gate would take its caller for gone.
	var waiting sync.WaitGroup
	for i := range requests {
		waiting.Go(func() { requests[i] = awaitAnswer(ctx, gate, requests[i], limit) })
	}
	waiting.Wait()
	return requests, nil
}

// awaitAnswer returns a question once it has ended. If the wait fails, it withdraws the question.
func awaitAnswer(ctx context.Context, gate Gate, r api.Request, limit deadline) api.Request {
	if r.Status != api.StatusPending {
		return r
	}
	ended, err := gate.Wait(ctx, r.ID)
	if err == nil {
		return ended
	}
	withdraw(ctx, gate, r, limit)
	r.Status, r.Message = api.StatusCancelled, "No answer came before the hook had to stop waiting. Do not assume one."
	return r
}

// withoutAnswers leaves questions to the keyboard. Where there is none, it tells the model why they have no answer.
func (h Hook) withoutAnswers(p *payload, why string) decision {
	if !h.Agent.isHeadless(h, p) {
		return decision{}
	}
	return decision{effect: deny, reason: "Assent: " + why}
}

// withAnswers lets Claude's call run with these answers. Of its input only the questions are kept,
// so that no answer or note that the model wrote itself passes for its user's.
func withAnswers(p *payload, answers map[string]string, note string) decision {
	input := struct {
		Questions jsontext.Value    `json:"questions"`
		Answers   map[string]string `json:"answers"`
	}{lenientField[map[string]jsontext.Value](p, "tool_input")["questions"], answers}
	d := decision{effect: allow, input: jsontext.Value(encode(input))}
	if note != "" {
		d.note = "Assent: " + note
	}
	return d
}
