package card

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/redact"
)

// A question has its own icon, wording and buttons, none of them coloured, so that it cannot pass for an approval.
const (
	questionIcon = "❓ "
	finishedIcon = "🏁 "
)

// questionBlocks frames a question's words, and its choices.
func questionBlocks(r api.Request) []block {
	label := "Question"
	if r.TurnEnded {
		label = "Its last message"
	}
	blocks := []block{{kind: proseBlock, path: label, text: r.Question}}
	if len(r.Choices) > 0 {
		blocks = append(blocks, block{kind: choicesBlock, path: "Choices", text: "• " + strings.Join(r.Choices, "\n• ")})
	}
	return blocks
}

// questionBody is body for a question, which has no tool, folder or rules to speak of. It goes on from a title.
func (c call) questionBody(t *Text, pending bool, show extent) *Text {
	question := c.blocks[0].text
	titleHasIt := t.hasCodeAfter(c.wish("", pending), question)
	c.particulars(t, show.label)
	if !titleHasIt {
		t.preWithin(question, show.block)
	}
	if c.hasLongChoice { // otherwise the buttons say it all
		t.preWithin(c.blocks[1].text, show.block)
	}
	c.notices(t)
	return t
}

// isLongChoice reports whether a phone might cut a choice's button short.
func isLongChoice(choice string) bool {
	const fitsAButton = 28
	return cells(ChoiceLabel(choice)) > fitsAButton
}

// ChoiceLabel is a choice as its button shows it. One that could be taken for a button of the
// gate's own, each of which starts with an icon, is quoted.
func ChoiceLabel(choice string) string {
	const longest = 68 // with quotes and a tick, every service takes it
	line := approval.Shorten(redact.Line(strings.TrimSpace(choice)), longest)
	first, _ := utf8.DecodeRuneInString(line)
	gateWords := []string{"approve", "deny", "confirm", "always", "for this session"}
	imitates := slices.ContainsFunc(gateWords, func(words string) bool { return strings.HasPrefix(strings.ToLower(line), words) })
	if imitates || !unicode.In(first, unicode.Letter, unicode.Digit) {
		return "“" + line + "”"
	}
	return line
}

func questionButtons(r *approval.Request, whole bool) [][]Button {
	q := r.Question
	skip := Button{Label: "⏭ Skip", Data: skipPrefix + r.ID}
	typed := Button{Label: "⌨️ Type an answer", Data: typeAnswerPrefix + r.ID}
	if q.TurnEnded {
		skip.Label, typed.Label = "⏹ Let it stop", "⌨️ Reply"
	}
	if !whole {
		return [][]Button{{skip}}
	}
	var rows [][]Button
	for i, choice := range q.Choices {
		label := ChoiceLabel(choice)
		if slices.ContainsFunc(r.Ticks, func(tick approval.Tick) bool { return tick.Choice == i }) {
			label = "☑ " + label
		}
		rows = append(rows, []Button{{Label: label, Data: numbered(choosePrefix, i, r.ID)}})
	}
	if q.Multiple {
		rows = append(rows, []Button{{Label: "📨 Done", Data: sendTickedPrefix + r.ID}})
	}
	if q.TakesText() {
		return append(rows, []Button{typed, skip})
	}
	return append(rows, []Button{skip})
}

// questionFooter says how to answer a pending question on a card, and who has ticked how many choices.
func questionFooter(t *Text, r *approval.Request) {
	if r.Question.TurnEnded {
		t.line("Your reply becomes its next instruction.")
		return
	}
	if r.Question.Multiple {
		t.line("Tick all that apply, then press Done.")
	}
	var tickers []string
	for _, tick := range r.Ticks {
		if !slices.Contains(tickers, tick.Person) {
			tickers = append(tickers, tick.Person)
		}
	}
	for _, person := range tickers[:min(len(tickers), mostVoters)] {
		t.line("☑ ").nameWithin(person, nameRoom).Plain(" has ticked " + count(len(r.TickedBy(person)), "choice"))
	}
	t.line("This is the agent's question. An answer approves nothing.")
}

// answerText is an answer's parts, a line each.
func answerText(r api.Request) string { return strings.Join(r.Answer, "\n") }
