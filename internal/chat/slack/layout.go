package slack

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/util/lazy"
	"github.com/slack-go/slack"
)

const (
	// reasonPrefix marks the action of a button that asks for a reason. Its value is that of Deny.
	reasonPrefix = "reason:"
	// foldedLines is the height beyond which a block's length is stated, in case the app folds it.
	foldedLines = 5
	maxSummary  = 150
)

var commandInProse = lazy.Regexp(`(^|[\s(])/([a-z]+)\b`)

// spell writes each /command in the gate's own words as Slack has it.
func (s *service) spell(words string) string {
	return commandInProse().ReplaceAllString(words, "${1}"+s.command+" ${2}")
}

// blocks lays a message out as rich text, in which Slack reads no markup, and so forms no link,
// mention or emoji.
func (s *service) blocks(m card.Message) []slack.Block {
	blocks := []slack.Block{slack.NewRichTextBlock("", s.paragraphs(m)...)}
	if len(m.Buttons) > 0 {
		blocks = append(blocks, slack.NewActionBlock("", buttons(m)...))
	}
	return blocks
}

// paragraphs makes a block of each card.Pre, and a section of all that lies between two.
func (s *service) paragraphs(m card.Message) []slack.RichTextElement {
	var done []slack.RichTextElement
	var section []slack.RichTextSectionElement
	endSection := func() {
		if len(section) > 0 {
			done = append(done, slack.NewRichTextSection(section...))
		}
		section = nil
	}
	runs := m.Runs()
	for i, run := range runs {
		// A block brings its own line breaks.
		if run.Kind == 0 && i > 0 && runs[i-1].Kind == card.Pre {
			run.Text = strings.TrimPrefix(run.Text, "\n")
		}
		if run.Kind == 0 && i+1 < len(runs) && runs[i+1].Kind == card.Pre {
			run.Text = strings.TrimSuffix(run.Text, "\n")
		}
		switch {
		case run.Text == "": // which Slack would refuse
		case run.Kind == card.Pre:
			if lines := strings.Count(run.Text, "\n") + 1; lines > foldedLines {
				caption := fmt.Sprintf("\n%d lines:", lines)
				section = append(section, slack.NewRichTextSectionTextElement(caption, &slack.RichTextSectionTextStyle{Italic: true}))
			}
			endSection()
			verbatim := []slack.RichTextSectionElement{slack.NewRichTextSectionTextElement(run.Text, nil)}
			done = append(done, &slack.RichTextPreformatted{Type: slack.RTEPreformatted, Elements: verbatim})
		default:
			section = append(section, s.inline(run, m.IsQuote()))
		}
	}
	if m.IsQuote() {
		return append(done, &slack.RichTextQuote{Type: slack.RTEQuote, Elements: section})
	}
	endSection()
	return done
}

func (s *service) inline(run card.Run, quoted bool) slack.RichTextSectionElement {
	switch {
	case run.Kind == card.Time:
		return slack.NewRichTextSectionDateElement(run.Time.Unix(), "{date_short_pretty} at {time}", nil, &run.Text)
	case run.Kind == card.Command:
		return slack.NewRichTextSectionTextElement(s.command+" "+run.Text[1:], &slack.RichTextSectionTextStyle{Code: true})
	case run.Kind == card.Code:
		return slack.NewRichTextSectionTextElement(run.Text, &slack.RichTextSectionTextStyle{Code: true})
	case run.Kind == card.Link:
		return slack.NewRichTextSectionLinkElement(run.Text, "", nil)
	case run.Kind == card.Bold:
		return slack.NewRichTextSectionTextElement(run.Text, &slack.RichTextSectionTextStyle{Bold: true})
	case quoted:
		return slack.NewRichTextSectionTextElement(run.Text, nil)
	}
	return slack.NewRichTextSectionTextElement(s.spell(run.Text), nil)
}

// buttons adds to the card of a call one that denies with a reason. A question is not denied, and a
// plan has "Change it" for that.
func buttons(m card.Message) []slack.BlockElement {
	styles := map[card.Style]slack.Style{card.Success: slack.StylePrimary, card.Danger: slack.StyleDanger}
	var own, added []slack.BlockElement
	isPlan := false
	for _, b := range slices.Concat(m.Buttons...) {
		own = append(own, slack.NewButtonBlockElement(b.Data, b.Data, plainText(b.Label)).WithStyle(styles[b.Style]))
		tap, _ := card.ParseButton(b.Data)
		isPlan = isPlan || tap.Action == card.ChangePlan
		if tap.Decision == api.Deny && tap.Kind != api.KindQuestion {
			added = append(added, slack.NewButtonBlockElement(reasonPrefix+b.Data, b.Data, plainText("Deny with a reason")))
		}
	}
	if isPlan {
		return own
	}
	return append(own, added...)
}

func plainText(text string) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, text, false, false)
}

// summary is what a notification shows: the first line. Slack reads it as markup, so an agent's
// words are in it only as far as they are inert.
func (s *service) summary(m card.Message) string {
	if m.IsQuote() {
		return "The agent replied."
	}
	var words strings.Builder
	for _, run := range m.Runs() {
		switch run.Kind {
		case card.Code, card.Pre, card.Command:
			words.WriteString(inertStart(run.Text))
		default:
			words.WriteString(s.spell(run.Text))
		}
	}
	first, _, _ := strings.Cut(words.String(), "\n")
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(approval.Shorten(first, maxSummary))
}

// inertStart cuts text at the first character that could be part of a link, a mention or other markup.
func inertStart(text string) string {
	end := strings.IndexFunc(text, func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune(` -/=,'"“”`, c)
	})
	if end < 0 {
		return text
	}
	return text[:end] + "…"
}
