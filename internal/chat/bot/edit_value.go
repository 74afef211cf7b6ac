package bot

import (
	"fmt"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/card"
)

// typedEdit is what a person typed, read as an edit.
type typedEdit struct {
	fields  []api.Field
	mistake string // why it cannot be read, as a sentence for them
	// What they must be told to check on the new card.
	straightened, unquoted, hasTypography, hasBackticks bool
}

// typography is what apps put in place of plain punctuation as one types. Plain is empty if a
// character can stand for more than one thing: « is a quote on one keyboard, and << in another app.
var typography = []struct{ fancy, plain string }{
	{"—", "--"}, {"“", `"`}, {"”", `"`}, {"„", `"`}, {"‘", "'"}, {"’", "'"}, {"‚", "'"}, {"…", "..."},
	{"–", ""}, {"«", ""}, {"»", ""},
}

// set gives a field a new value, or records why it cannot have that one.
func (e *typedEdit) set(field card.Field, text string, isCommand bool) {
	text = e.straighten(field, text, isCommand || !field.IsString)
	if e.mistake != "" {
		return
	}
	if isCommand && strings.Count(text, "`") > strings.Count(field.Text, "`") {
		e.hasBackticks = true
	}
	if strings.HasSuffix(field.Text, "\n") && !strings.HasSuffix(text, "\n") && text != "" {
		text += "\n" // which no chat lets through
	}
	value, err := field.Typed(text)
	if err != nil {
		e.mistake = "The argument " + err.Error() + "."
		return
	}
	e.fields = append(e.fields, value)
}

// straighten undoes what an app did to the punctuation of code, which is a command or JSON. In other
// text, or beside the agent's own use of such a character, it may be meant, and so it stays.
func (e *typedEdit) straighten(field card.Field, text string, isCode bool) string {
	for _, mark := range typography {
		agentsOwn := strings.Count(field.Text, mark.fancy)
		switch {
		case strings.Count(text, mark.fancy) <= agentsOwn:
		case !isCode || agentsOwn > 0:
			e.hasTypography = true
		case mark.plain == "":
			e.mistake = fmt.Sprintf("The edit has a %s, and I cannot tell what your app put that in place of. "+
				`Use plain characters, such as - " < and >, or edit this call in the inbox.`, mark.fancy)
		default:
			text = strings.ReplaceAll(text, mark.fancy, mark.plain)
			e.straightened = true
		}
	}
	return text
}

// confirmation follows an edit that was made. It has only the gate's own words.
func (e typedEdit) confirmation() string {
	words := answerEdited + "."
	if e.straightened {
		words += " I turned long dashes, curly quotes and the like back into plain characters, so check them there."
	}
	if e.unquoted {
		words += " I left out the quotes around a value."
	}
	if e.hasTypography {
		words += " ⚠ It has new long dashes, curly quotes or the like, which your app may have put in."
	}
	if e.hasBackticks {
		words += " ⚠ The command has new backticks, and a shell runs what is between them. Text that is formatted as code arrives so."
	}
	return words
}
