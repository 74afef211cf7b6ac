package bot

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/redact"
)

// mostInputs keeps a dialog inside what a service takes.
const mostInputs = 20

// dialog has an input for each field that one can hold as it is.
func (c editable) dialog() chat.Dialog {
	d := chat.Dialog{Title: "Edit the call", Submit: "Review", Note: "This approves nothing: the edited call gets a new card."}
	for i, field := range c.fields {
		if !fitsInput(field) || len(d.Inputs) == mostInputs {
			continue
		}
		input := chat.Input{ID: inputOf(i), Label: "“" + redact.Line(clipped(field.Name, approval.MaxName)) + "”", Text: field.Text, Optional: true}
		if !field.IsString {
			input.Hint = `As JSON, such as 90, true or ["a", "b"].`
		}
		d.Inputs = append(d.Inputs, input)
	}
	if left := len(c.fields) - len(d.Inputs); left > 0 {
		d.Note += fmt.Sprintf(" Arguments left out, which stay as they are: %d. A dialog cannot hold a secret, a hidden character or a very long value.", left)
	}
	return d
}

// fitsInput reports whether a field can be edited, and would come back from an input as it went in.
func fitsInput(field card.Field) bool {
	fits := len(utf16.Encode([]rune(field.Text))) <= chat.MaxTyped
	return fits && !field.Masked && !hasHidden(field.Text)
}

// hasHidden reports whether a card would spell some of a text out, as it does a tab.
func hasHidden(text string) bool {
	shown, _ := redact.Visible(text)
	return shown != text
}

func inputOf(fieldIndex int) string { return "field" + strconv.Itoa(fieldIndex) }

// readForm returns the fields that were changed, and the input beside which to show a refusal.
func (c editable) readForm(form *chat.Form) (change typedEdit, inputID string) {
	for i, field := range c.fields {
		text, submitted := form.Texts[inputOf(i)]
		if !submitted {
			continue
		}
		if inputID == "" {
			inputID = inputOf(i)
		}
		// An app may trim a value that nobody touched, or change its line ends.
		if strings.TrimSpace(withUnixLines(text)) == strings.TrimSpace(field.Text) {
			continue
		}
		inputID = inputOf(i)
		change.set(field, withUnixLines(text), field.Name == c.command)
		if change.mistake != "" {
			break
		}
	}
	return change, inputID
}
