package hook

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/redact"
)

// claudeQuestion is one question of an AskUserQuestion call.
type claudeQuestion struct {
	Question    string `json:"question"`
	Header      string `json:"header"`
	MultiSelect bool   `json:"multiSelect"`
	Options     []struct {
		Label       string `json:"label"`
		Description string `json:"description"`
	} `json:"options"`
}

// forGate fits a question, the given one of so many, to the gate's limits. A choice is only a short
// line, so what it cannot hold of its option goes in the question's text.
func (q claudeQuestion) forGate(number, total int) api.Question {
	title := q.Question
	if q.Header != "" {
		title = q.Header + ": " + title
	}
	if total > 1 {
		title = fmt.Sprintf("(%d of %d) %s", number, total, title)
	}
	paragraphs := []string{title}
	labels := q.distinctLabels()
	var choices []string
	for i, label := range labels {
		choice := fit(label, api.MaxChoice)
		choices = append(choices, choice)
		if description := q.Options[i].Description; description != "" {
			paragraphs = append(paragraphs, label+": "+description)
		} else if choice != label {
			paragraphs = append(paragraphs, label)
		}
	}
	return api.Question{
		Question: fitTogether(paragraphs, api.MaxQuestion),
		Choices:  choices, Multiple: q.MultiSelect && len(choices) > 0, Other: true,
	}
}

// distinctLabels returns each option's label as one line. It numbers them if one would be empty, or
// if two would read the same as choices.
func (q claudeQuestion) distinctLabels() []string {
	isBlank := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	var labels, choices []string
	needNumbers := false
	for _, option := range q.Options {
		label := strings.Join(strings.FieldsFunc(option.Label, isBlank), " ")
		choice := fit(label, api.MaxChoice)
		taken := slices.ContainsFunc(choices, func(earlier string) bool { return strings.EqualFold(earlier, choice) })
		needNumbers = needNumbers || taken || choice == ""
		labels, choices = append(labels, label), append(choices, choice)
	}
	if needNumbers {
		for i, label := range labels {
			labels[i] = fmt.Sprintf("%d. %s", i+1, label)
		}
	}
	return labels
}

// answerFrom words a request's answer as Claude expects it: its own labels, and anything that was typed.
func (q claudeQuestion) answerFrom(r api.Request) string {
	var parts []string
	for _, text := range r.Answer {
		at := slices.Index(r.Choices, text)
		if at >= 0 && at < len(q.Options) {
			text = q.Options[at].Label
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, ", ")
}

// fit shortens text to limit characters. It masks first, since the gate would not recognise half of a secret.
func fit(text string, limit int) string {
	masked, _ := redact.Text(text)
	return approval.Shorten(masked, limit)
}

// fitTogether joins paragraphs in at most limit characters. The longest are shortened, so that none is left out.
func fitTogether(paragraphs []string, limit int) string {
	const gap = "\n\n"
	var fitted []string
	for _, paragraph := range paragraphs {
		fitted = append(fitted, fit(paragraph, limit))
	}
	for longest := limit; longest > 0 && utf8.RuneCountInString(strings.Join(fitted, gap)) > limit; longest-- {
		for i, paragraph := range fitted {
			fitted[i] = approval.Shorten(paragraph, longest)
		}
	}
	return strings.Join(fitted, gap)
}
