package audit

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// format is what the first line of an export says.
const format = "assent-audit-1"

// maxLine is well above the line of the largest request.
const maxLine = 64 << 20

// ErrNotAnExport is returned for a file that does not start as an export does.
var ErrNotAnExport = errors.New(`it is not an export of the audit, whose first line is {"format":"` + format + `"}; ` +
	"make one with `assent audit export`")

// Export writes a record as JSON lines. If it fails, what it wrote lacks the last line, and cannot be verified.
func Export(w io.Writer, record Source) error {
	buffered := bufio.NewWriterSize(w, 32<<10)
	lines := jsontext.NewEncoder(buffered)
	write := func(line Line) error { return json.MarshalEncode(lines, &line) }
	if err := write(Line{Format: format}); err != nil {
		return err
	}
	if err := record(write); err != nil {
		return err
	}
	return buffered.Flush()
}

// Decode returns the text of a file, which Windows may have saved with a byte order mark, or as UTF-16.
func Decode(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

// File is the record in an export. It is strict: a field that no hash covers, or one that is given
// twice, could show a reader something other than what was verified.
func File(file io.Reader) Source {
	return func(use func(Line) error) error {
		lines := bufio.NewScanner(Decode(file))
		lines.Buffer(nil, maxLine)
		begun := false
		for number := 1; lines.Scan(); number++ {
			if len(bytes.TrimSpace(lines.Bytes())) == 0 {
				continue
			}
			line, err := parseLine(lines.Bytes())
			switch {
			case !begun && line.Format != format:
				return ErrNotAnExport
			case !begun:
				begun = true
				continue
			case errors.Is(err, io.ErrUnexpectedEOF):
				return cmp.Or(lines.Err(), Changed("line %d of the file breaks off: the file was cut short, or its copy did not finish", number))
			case err != nil:
				return Changed("line %d of the file is not as the gate wrote it: %v", number, err)
			}
			if err := use(line); err != nil {
				return err
			}
		}
		if !begun {
			return cmp.Or(lines.Err(), ErrNotAnExport)
		}
		return lines.Err()
	}
}

func parseLine(text []byte) (Line, error) {
	var line Line
	if err := json.Unmarshal(text, &line, json.RejectUnknownMembers(true)); err != nil {
		return Line{}, err
	}
	parts := []bool{line.Format != "", line.Request != nil, line.Entry != nil, line.Removed != nil, line.Head != nil}
	if len(slices.DeleteFunc(parts, func(present bool) bool { return !present })) != 1 {
		return Line{}, errors.New("it must hold exactly one thing")
	}
	return line, nil
}

// Text is a stored value. In JSON it is a string, or {"base64": …} if it is not valid UTF-8.
type Text string

type rawText struct {
	Bytes []byte `json:"base64"`
}

// MarshalJSONTo loses no byte.
func (t Text) MarshalJSONTo(out *jsontext.Encoder) error {
	if !utf8.ValidString(string(t)) {
		return json.MarshalEncode(out, rawText{[]byte(t)})
	}
	return out.WriteToken(jsontext.String(string(t)))
}

// UnmarshalJSONFrom reads either form.
func (t *Text) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() != '{' {
		return json.UnmarshalDecode(in, (*string)(t))
	}
	var raw rawText
	err := json.UnmarshalDecode(in, &raw)
	*t = Text(raw.Bytes)
	return err
}

// MarshalJSONTo writes an object of the fields that are not empty.
func (fields Fields) MarshalJSONTo(out *jsontext.Encoder) error {
	byName := make(map[string]Text, len(fields))
	for _, f := range fields {
		if f.Value != "" {
			byName[f.Name] = f.Value
		}
	}
	return json.MarshalEncode(out, byName, json.Deterministic(true))
}

// UnmarshalJSONFrom reads an object, in whatever order it is.
func (fields *Fields) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	var byName map[string]Text
	if err := json.UnmarshalDecode(in, &byName); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if byName[name] == "" { // no digest covers it, so its name could say anything
			return fmt.Errorf("the field %q is empty", name)
		}
		*fields = append(*fields, Field{name, byName[name]})
	}
	return nil
}

// MarshalText writes hexadecimal.
func (d Digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d), nil }

// UnmarshalText reads hexadecimal.
func (d *Digest) UnmarshalText(text []byte) (err error) {
	*d, err = hex.AppendDecode(nil, text)
	return err
}
