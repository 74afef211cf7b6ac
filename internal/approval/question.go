package approval

import (
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/api"
)

// QuestionTool stands where other requests name a tool.
const QuestionTool = "question"

// Question is what a request of that kind asks. Its texts are masked.
type Question struct {
	Text     string   `json:"question"`
	Choices  []string `json:"choices,omitempty"`
	Multiple bool     `json:"multiple,omitempty"`
	Other    bool     `json:"other,omitempty"` // the answer may be typed, although there are choices
	// TurnEnded says that Text is a finished agent's last message, and that the answer is its next
	// instruction. Such a question goes only to private chats.
	TurnEnded bool `json:"turn_ended,omitempty"`
}

// TakesText reports whether the answer may be typed.
func (q Question) TakesText() bool { return len(q.Choices) == 0 || q.Other }

// Check refuses a question past its limits.
func (q Question) Check() error {
	switch {
	case strings.TrimSpace(q.Text) == "":
		return Refuse(api.CodeInvalid, "question is missing; say what you want to know")
	case len(q.Choices) > api.MaxChoices:
		return Refuse(api.CodeInvalid, "the question has %d choices; give at most %d", len(q.Choices), api.MaxChoices)
	case q.Multiple && len(q.Choices) == 0:
		return Refuse(api.CodeInvalid, "multiple needs choices; give some, or leave it out for a typed answer")
	}
	for i, choice := range q.Choices {
		if strings.TrimSpace(choice) == "" {
			return Refuse(api.CodeInvalid, "choice %d is empty; give it a text, or leave it out", i+1)
		}
		if err := CheckLabel("a choice", choice, api.MaxChoice); err != nil {
			return err
		}
	}
	return CheckText("question", q.Text, api.MaxQuestion)
}

// CheckDistinct refuses a masked question with two choices that a person could not tell apart.
func (q Question) CheckDistinct() error {
	for i, choice := range q.Choices {
		if first := q.choiceNamed(choice); first != i {
			return Refuse(api.CodeInvalid, "choices %d and %d would read the same; make them differ by more than case, spaces or a secret", first+1, i+1)
		}
	}
	return nil
}

// CheckAnswerSize refuses an answer past its limits.
func CheckAnswerSize(texts []string) error {
	if len(texts) > api.MaxChoices+1 {
		return Refuse(api.CodeInvalid, "the answer has %d parts; give at most %d", len(texts), api.MaxChoices+1)
	}
	return CheckText("the answer", strings.Join(texts, ""), api.MaxAnswer)
}

// choiceNamed finds a choice as a person might type it, or returns -1.
func (q Question) choiceNamed(text string) int {
	return slices.IndexFunc(q.Choices, func(choice string) bool {
		return strings.EqualFold(strings.TrimSpace(choice), strings.TrimSpace(text))
	})
}

// ReadAnswer checks what a person sent. It returns the choices that they named, in the question's
// order and spelling, and then what they typed.
func (q Question) ReadAnswer(texts []string) ([]string, error) {
	var named []int
	var typed []string
	for _, text := range texts {
		choice := q.choiceNamed(text)
		switch {
		case choice >= 0:
			named = append(named, choice)
		case strings.TrimSpace(text) == "":
			return nil, Refuse(api.CodeInvalid, "The answer is empty. Write something, or skip the question.")
		case !q.TakesText():
			return nil, Refuse(api.CodeInvalid, "This question takes no typed answer. Pick from its choices.")
		default:
			typed = append(typed, strings.TrimSpace(text))
		}
	}
	slices.Sort(named)
	answer := append(q.ChoicesAt(slices.Compact(named)), typed...)
	switch {
	case len(answer) == 0:
		return nil, Refuse(api.CodeInvalid, "The answer is empty. Give one, or skip the question.")
	case len(typed) > 1:
		return nil, Refuse(api.CodeInvalid, "Only one part of an answer may be typed. Send those texts as one.")
	case len(answer) > 1 && !q.Multiple:
		return nil, Refuse(api.CodeInvalid, "This question takes one answer, and %d were given. Send only one.", len(answer))
	}
	return answer, nil
}

// ChoicesAt returns the texts of some choices.
func (q Question) ChoicesAt(indexes []int) []string {
	var texts []string
	for _, i := range indexes {
		texts = append(texts, q.Choices[i])
	}
	return texts
}

// Tick is one choice that a person has ticked on a card, on the way to an answer with several.
type Tick struct {
	Person string `json:"person"`
	Choice int    `json:"choice"`
}

// Toggle ticks a choice for a person, or takes their tick away.
func (r *Request) Toggle(tick Tick) {
	if at := slices.Index(r.Ticks, tick); at >= 0 {
		r.Ticks = slices.Delete(r.Ticks, at, at+1)
		return
	}
	r.Ticks = append(r.Ticks, tick)
}

// TickedBy lists the choices that a person has ticked, in the question's order.
func (r *Request) TickedBy(person string) []string {
	var indexes []int
	for _, tick := range r.Ticks {
		if tick.Person == person {
			indexes = append(indexes, tick.Choice)
		}
	}
	slices.Sort(indexes)
	return r.Question.ChoicesAt(indexes)
}

// IsQuestion reports whether the request asks for words, and not for leave to run anything.
func (r *Request) IsQuestion() bool { return r.Kind == api.KindQuestion }

// IsPlan reports whether the request asks to approve a coding agent's plan.
func (r *Request) IsPlan() bool {
	return api.Request{Kind: r.Kind, Tool: r.Tool, Origin: r.Origin}.IsPlan()
}

// GiveAnswer ends a pending question with a person's answer.
func (r *Request) GiveAnswer(answer []string, by Actor, now time.Time) {
	r.End(api.StatusAnswered, api.ReasonPerson, "", now)
	r.Answer, r.DecidedBy = answer, by
}

// questionMessage is Message for a question.
func (r *Request) questionMessage(dir *Directory) string {
	const doNotGuess = "Do not assume one."
	switch {
	case r.Pending():
		return "Waiting for an answer from " + OneOf(r.DeciderNames(dir)) + "."
	case r.Status == api.StatusAnswered:
		return r.DecidedBy.Person + " answered: “" + strings.Join(r.Answer, "”, “") + "”."
	case r.Reason == api.ReasonPerson:
		return sentences("No answer: "+r.DecidedBy.Person+" skipped the question.", r.quotedComment(), doNotGuess)
	case r.Detail != "":
		return sentences("No answer.", r.Detail, doNotGuess)
	}
	return sentences("No answer: "+Explain(r.Reason)+".", doNotGuess)
}
