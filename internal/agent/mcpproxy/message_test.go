package mcpproxy

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

// ambiguous lists lines that some server could read otherwise than the proxy, with what is said of each.
func ambiguous() map[string]string {
	return map[string]string{
		callLine(1, `"name":"read","name":"write"`):                      "duplicate key",
		callLine(1, `"name":"read","n\u0061me":"write"`):                 "duplicate key",
		callLine(1, `"name":"read","NAME":"write"`):                      "could be taken for",
		callLine(1, `"name":"read","argumentſ":{"a":1}`):                 "could be taken for",
		callLine(1, `"name":"read","request_state":"x"`):                 "could be taken for",
		callLine(1, `"name":"a","arguments":{"b":[{"k":1,"\u212a":2}]}`): "only in case",
		callLine(1, `"name":"a","arguments":{"id":1,"ıd":2}`):            "only in case",
		callLine(1, `"name":"a","arguments":"{}"`):                       "must be an object",
		callLine(1, `"name":"a","requestState":1`):                       "must be a string",
		callLine(1, `"name":["a"]`):                                      "tool's name",
		callLine(1, "\"name\":\"a\xff\""):                                "invalid UTF-8",
		callLine(1, write) + callLine(2, write):                          "text follows",
		"[" + callLine(1, write) + "]":                                   "batches",
		`{"method":"tools/call","params":{"name":"a"}}`:                  "needs an id",
		`{"id":null,"method":"tools/call","params":{"name":"a"}}`:        "string or an integer",
		`{"id":1,"method":"tools/call","params":["a"]}`:                  "must be objects",
		`{"id":1,"method":"ping","Method":"tools/call"}`:                 "could be taken for",
		`{"id":1,"result":{},"method\u0000":"tools/call"}`:               "could be taken for",
		`{"id":1,"method":"Tools/Call "}`:                                "spell the method",
		`{"id":1,"method":["tools/call"]}`:                               "must be a string",
		`{"id":1,"method":"tools/call","result":null}`:                   "both a request and a response",
		`{"id":1}`:     "needs a method",
		`{"id":1,`:     "-32700",
		`"tools/call"`: "JSON object",
	}
}

func TestAmbiguousLinesNeverReachTheServer(t *testing.T) {
	s := newScene(t, allow("*"))
	for line, want := range ambiguous() {
		s.say(line)
		s.hear(`"error"`, want)
	}
	s.say(strings.Repeat(" ", maxMessage) + callLine(1, write))
	s.hear("larger than 32 MiB")
	s.say(callLine(1, `"name":"a","arguments":{"b":"`+strings.Repeat("x", 5<<20)+`"}`))
	s.hear(`"id":1`, "larger than 4 MiB", `"isError":true`)
	s.nothingArrived()
}

func TestAnIdInUseCannotCarryAnotherMessage(t *testing.T) {
	s := newScene(t)
	s.say(callLine(1, write))
	for _, line := range []string{callLine(1, `"name":"wipe"`), `{"id":1e0,"method":"ping"}`, callLine(1, `"name":1`)} {
		s.say(line)
		s.hear(`"id":null`)
	}
	s.approve()
	s.arrives(callLine(1, write))
	s.nothingArrived()
}

func TestACarriageReturnCannotHideASecondMessage(t *testing.T) {
	s := newScene(t)
	outer := `{"method":"notifications/x","params":` + "\r" + callLine(1, write) + "\r}"
	s.say("\r\n" + outer + "\r")
	s.arrives(strings.ReplaceAll(outer, "\r", " "))
}

// FuzzParseClient holds the reader to encoding/json, which ignores case and takes the last duplicate.
func FuzzParseClient(f *testing.F) {
	f.Add([]byte(callLine(1, write+","+modern)))
	f.Add([]byte(cancelLine(1)))
	for line := range ambiguous() {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		_, _ = parseServer(line)
		m, err := parseClient(line)
		if err != nil {
			if reply := rejection(nil, err); !json.Valid(reply) {
				t.Fatalf("the refusal is not JSON: %s", reply)
			}
			return
		}
		var loose struct {
			Method string
			Params json.RawMessage
		}
		if err := json.Unmarshal(m.line, &loose); err != nil || loose.Method != m.method || bytes.ContainsAny(m.line, "\r\n") {
			t.Fatalf("%q is %q to the proxy and %q to a server (%v)", m.line, m.method, loose.Method, err)
		}
		if m.method != methodCall {
			return
		}
		var call struct {
			Name      string
			Arguments json.RawMessage
		}
		err = json.Unmarshal(loose.Params, &call)
		if err != nil || m.id == "" || call.Name != text(m.params.Name) || !bytes.Equal(call.Arguments, m.params.Arguments) {
			t.Fatalf("a server reads %q as %s %s (%v)", m.line, call.Name, call.Arguments, err)
		}
	})
}
