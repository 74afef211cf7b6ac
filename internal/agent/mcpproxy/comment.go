package mcpproxy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

// An approver's comment, or the note of an edit, goes to the model inside the server's answer. Claude Code and Codex show
// the model only the structuredContent of a result that has one, so the comment goes there too,
// under commentKey. Clients check that against the tool's outputSchema, which must allow it.
const commentKey = "assent_comment"

// outputSchema holds the keywords of the schema of a tool's structuredContent.
type outputSchema map[string]jsontext.Value

// UnmarshalJSON keeps a schema that is no object from spoiling the list that it is in.
func (o *outputSchema) UnmarshalJSON(data []byte) error {
	_ = decodeLoosely(data, (*map[string]jsontext.Value)(o))
	return nil
}

// takesComment reports whether the schema allows commentKey once its properties list it. A keyword
// such as $ref or oneOf could still refuse it.
func (o outputSchema) takesComment() bool {
	harmless := []string{
		"$schema", "$id", "$defs", "definitions", "title", "description", "type", "properties", "required", "additionalProperties",
	}
	for keyword := range o {
		if !slices.Contains(harmless, keyword) && !strings.HasPrefix(keyword, "x-") {
			return false
		}
	}
	return true
}

// takesComment reports whether a tool's structuredContent may have commentKey. That is not known of a
// tool which no list has named.
func (t tool) takesComment() bool { return t.Name != "" && t.OutputSchema.takesComment() }

// closed reports whether the schema limits the members that its properties do not list.
func (o outputSchema) closed() bool {
	others := o["additionalProperties"]
	return others != nil && others.Kind() != 't' && string(others) != "{}"
}

// addition sets a member of a JSON value, or with a path that ends in "-", extends an array.
type addition struct {
	Op    string         `json:"op"`
	Path  string         `json:"path"`
	Value jsontext.Value `json:"value"`
}

func add[T any](path string, value T) addition { return addition{"add", path, encode(value)} }

// amend makes additions to a line, and keeps its every other byte. A line that
// has no place for an addition stays as it is.
func amend(line []byte, additions []addition) []byte {
	if len(additions) == 0 {
		return line
	}
	document, err := hujson.Parse(line)
	if err != nil {
		return line
	}
	if err := document.Patch(encode(additions)); err != nil {
		return line
	}
	return document.Pack()
}

// withRoomForComments is an answer to tools/list whose closed output schemas list commentKey.
func withRoomForComments(answer *message) []byte {
	var page toolPage
	if decodeLoosely(answer.Result, &page) != nil {
		return answer.line
	}
	var additions []addition
	for i, t := range page.Tools {
		if !t.OutputSchema.closed() || !t.OutputSchema.takesComment() {
			continue
		}
		properties := fmt.Sprintf("/result/tools/%d/outputSchema/properties", i)
		if t.OutputSchema["properties"].Kind() != '{' {
			additions = append(additions, add(properties, struct{}{}))
		}
		additions = append(additions, add(properties+"/"+commentKey, jsontext.Value(`{"type":"string"}`)))
	}
	return amend(answer.line, additions)
}

// withNote is the answer to a call of a tool, with a note for the model. An answer that only asks
// for input is left as it is, since the last one gets the note.
func withNote(answer *message, called tool, note string) []byte {
	if given(answer.Error) {
		return amend(answer.line, []addition{add("/error/message", answer.errorMessage()+" "+note)})
	}
	var result struct {
		ResultType string         `json:"resultType"`
		Content    jsontext.Value `json:"content"`
		Structured jsontext.Value `json:"structuredContent"`
	}
	if decodeLoosely(answer.Result, &result) != nil {
		return answer.line
	}
	if result.ResultType != "" && result.ResultType != "complete" {
		return answer.line
	}
	var additions []addition
	if result.Content.Kind() != '[' {
		additions = append(additions, add("/result/content", []content{}))
	}
	additions = append(additions, add("/result/content/-", content{Type: "text", Text: note}))
	if result.Structured.Kind() == '{' && called.takesComment() {
		additions = append(additions, add("/result/structuredContent/"+commentKey, note))
	}
	return amend(answer.line, additions)
}
