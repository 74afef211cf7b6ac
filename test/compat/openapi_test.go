package compat

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/internal/web/httpapi"
	"github.com/assent/assent/test/check"
)

type document struct {
	Paths      map[string]map[string]*operation
	Components struct{ Schemas map[string]*schema }
}

type operation struct {
	OperationID string
	Security    []map[string][]string
	Parameters  []parameter
	RequestBody *body
	Responses   map[string]body
}

type parameter struct {
	Name, In string
	Required bool
	Schema   *schema
}

type body struct {
	Required bool
	Content  map[string]struct{ Schema *schema }
}

type schema struct {
	Ref                  string `json:"$ref"`
	Type, Format         string
	Enum, Required       []string
	Items                *schema
	Properties           map[string]*schema
	AdditionalProperties json.RawMessage
	limits
}

type limits struct {
	Pattern                                                    string
	Minimum, Maximum, MinLength, MaxLength, MinItems, MaxItems json.Number
}

// terms are a document as its clients meet it. A later version must keep every offer, and make no
// new demand of a place that they already use.
type terms struct {
	schemas map[string]*schema
	offers  []string
	demands []demand
}

type demand struct{ place, what string }

func termsOf(d document) *terms {
	t := &terms{schemas: d.Components.Schemas}
	for route, methods := range d.Paths {
		for method, op := range methods {
			at := strings.ToUpper(method) + " " + route
			t.offers = append(t.offers, at, at+" is named "+op.OperationID)
			if len(op.Security) > 0 {
				t.demands = append(t.demands, demand{at, fmt.Sprint("needs ", op.Security)})
			}
			for _, p := range op.Parameters {
				if t.walk(at+" "+p.In+" "+p.Name, p.Schema, true); p.Required {
					t.demands = append(t.demands, demand{at, "needs " + p.In + " " + p.Name})
				}
			}
			if op.RequestBody != nil {
				if t.body(at+" takes", *op.RequestBody, true); op.RequestBody.Required {
					t.demands = append(t.demands, demand{at, "needs a body"})
				}
			}
			for status, reply := range op.Responses {
				t.body(at+" answers "+status, reply, false)
			}
		}
	}
	return t
}

func (t *terms) body(at string, b body, input bool) {
	t.offers = append(t.offers, at)
	for media, content := range b.Content {
		t.walk(at+" "+media, content.Schema, input)
	}
}

func (t *terms) walk(at string, s *schema, input bool) {
	if s == nil {
		return
	}
	if s.Ref != "" {
		t.offers = append(t.offers, at+" is named "+path.Base(s.Ref)) // generated clients use the name
		s = t.schemas[path.Base(s.Ref)]
	}
	t.offers = append(t.offers, at, at+" is of type "+s.Type+" "+s.Format)
	for _, value := range s.Enum {
		t.offers = append(t.offers, at+" can be "+value)
	}
	for _, name := range s.Required {
		if input {
			t.demands = append(t.demands, demand{at, "needs " + name})
		} else {
			t.offers = append(t.offers, at+" always has "+name)
		}
	}
	for what, demanded := range map[string]bool{
		"takes only listed values":                 len(s.Enum) > 0,
		"takes only listed fields":                 string(s.AdditionalProperties) == "false",
		fmt.Sprintf("is limited to %+v", s.limits): s.limits != limits{},
	} {
		if input && demanded {
			t.demands = append(t.demands, demand{at, what})
		}
	}
	t.walk(at+"[]", s.Items, input)
	for name, property := range s.Properties {
		t.walk(at+"."+name, property, input)
	}
}

func breaksBetween(before, after document) (breaks []string) {
	old, now := termsOf(before), termsOf(after)
	for _, offer := range lost(old.offers, now.offers) {
		breaks = append(breaks, "no longer: "+offer)
	}
	for _, d := range now.demands {
		if slices.Contains(old.offers, d.place) && !slices.Contains(old.demands, d) {
			breaks = append(breaks, "newly: "+d.place+" "+d.what)
		}
	}
	slices.Sort(breaks)
	return breaks
}

func servedOpenAPI(t *testing.T) []byte {
	w, reply := gatetest.New(t, storetest.SQLite(t), gate.Config{}), httptest.NewRecorder()
	httpapi.New(w.Core, "baseline", w.Log).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/openapi.json", nil))
	var indented bytes.Buffer
	check.NoError(t, json.Indent(&indented, reply.Body.Bytes(), "", " "))
	return indented.Bytes()
}

func parseOpenAPI(t *testing.T, text []byte) (d document) {
	check.NoError(t, json.Unmarshal(text, &d))
	return d
}

func TestHTTPClientsKeepWorking(t *testing.T) {
	now := servedOpenAPI(t)
	eachBaseline(t, "openapi.json", func() []byte { return now }, func(t *testing.T, baseline []byte) {
		report(t, "these changes break clients of the HTTP API", breaksBetween(parseOpenAPI(t, baseline), parseOpenAPI(t, now)))
	})
}

func TestABreakInOpenAPIIsCaught(t *testing.T) {
	now := servedOpenAPI(t)
	changed := func(change func(d document, schemas map[string]*schema)) []string {
		d := parseOpenAPI(t, now)
		change(d, d.Components.Schemas)
		return breaksBetween(parseOpenAPI(t, now), d)
	}
	type schemas = map[string]*schema
	for want, change := range map[string]func(document, schemas){
		"no longer: POST /v1/pause":   func(d document, _ schemas) { delete(d.Paths["/v1/pause"], "post") },
		"answers 201":                 func(d document, _ schemas) { delete(d.Paths["/v1/requests"]["post"].Responses, "201") },
		"query limit":                 func(d document, _ schemas) { d.Paths["/v1/audit"]["get"].Parameters = nil },
		"needs query":                 func(d document, _ schemas) { d.Paths["/v1/audit"]["get"].Parameters[0].Required = true },
		"newly: GET /healthz needs":   func(d document, _ schemas) { d.Paths["/healthz"]["get"].Security = []map[string][]string{{}} },
		"items[].comment":             func(_ document, s schemas) { delete(s["Request"].Properties, "comment") },
		"always has id":               func(_ document, s schemas) { s["Request"].Required = nil },
		"masked is of type integer":   func(_ document, s schemas) { s["Request"].Properties["masked"].Type = "string" },
		"needs cwd":                   func(_ document, s schemas) { s["Submission"].Required = []string{"cwd"} },
		"can be deny":                 func(_ document, s schemas) { s["Verdict"].Properties["decision"].Enum = []string{"approve_once"} },
		"tool takes only listed":      func(_ document, s schemas) { s["Submission"].Properties["tool"].Enum = []string{"shell"} },
		"summary is limited to {Patt": func(_ document, s schemas) { s["Submission"].Properties["summary"].MaxLength = "9" },
	} {
		if breaks := changed(change); !strings.Contains(string(text(breaks)), want) {
			t.Errorf("want %q, got %q", want, breaks)
		}
	}
	report(t, "additions were taken for breaks", changed(func(d document, s schemas) {
		d.Paths["/v1/new"] = d.Paths["/v1/requests"]
		s["Request"].Properties["new"], s["Request"].Required = &schema{}, append(s["Request"].Required, "new")
		s["Submission"].Properties["new"] = &schema{Required: []string{"inner"}}
	}))
}
