package httpapi_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/assent/assent/api"
	"github.com/assent/assent/test/check"
)

type spec struct {
	Info       struct{ Version string }
	Paths      map[string]map[string]operation
	Webhooks   map[string]map[string]operation
	Components struct {
		Schemas         json.RawMessage
		SecuritySchemes map[string]struct{ Type, Scheme string }
	}
}

type operation struct {
	Security    []map[string][]string
	RequestBody struct {
		Content map[string]struct{ Schema json.RawMessage }
	}
	Responses map[string]struct {
		Description string
		Content     map[string]struct{ Schema json.RawMessage }
	}
}

// check fails unless a route's reply has a documented status, error code, media type and shape.
func (s spec) check(request *http.Request, r reply) {
	r.t.Helper()
	segments := strings.Split(request.URL.EscapedPath(), "/")
	if len(segments) > 3 {
		segments[3] = "{id}"
		if segments[2] == "people" {
			segments[3] = "{name}"
		}
	}
	op, found := s.Paths[strings.Join(segments, "/")][strings.ToLower(request.Method)]
	if !found {
		return
	}
	documented := op.Responses[strconv.Itoa(r.status)]
	content, found := documented.Content[r.header.Get("Content-Type")]
	if !found {
		r.t.Fatalf("%s %s: %d %.200s is not documented", request.Method, request.URL.Path, r.status, r.body)
	}
	var body map[string]any
	if json.Unmarshal([]byte(r.body), &body) != nil {
		return // a number too large for the validator
	}
	if code, isProblem := body["code"].(string); isProblem && r.status >= http.StatusBadRequest {
		check.Contains(r.t, documented.Description, "`"+code+"`")
	}
	if err := s.resolve(r.t, content.Schema).Validate(body); err != nil {
		r.t.Fatalf("%s %s: %v", request.Method, request.URL.Path, err)
	}
}

func (s spec) resolve(t *testing.T, schema json.RawMessage) *jsonschema.Resolved {
	t.Helper()
	var root jsonschema.Schema
	text := `{"allOf":[` + string(schema) + `],"$defs":` + string(s.Components.Schemas) + `}`
	check.NoError(t, json.Unmarshal([]byte(strings.ReplaceAll(text, "#/components/schemas/", "#/$defs/")), &root))
	resolved, err := root.Resolve(nil)
	check.NoError(t, err)
	return resolved
}

func TestOpenAPIListsTheRoutesThatAnswer(t *testing.T) {
	g := queued(t)
	var routes []string
	for path, methods := range g.spec.Paths {
		for _, method := range []string{"GET", "POST", "PUT", "PATCH", "DELETE"} {
			r := g.do(nobody, method+" "+strings.NewReplacer("{id}", "x", "{name}", "x").Replace(path), "")
			op, documented := methods[strings.ToLower(method)]
			switch {
			case !documented:
				r.problem(http.StatusMethodNotAllowed, api.CodeBadMethod)
				for allowed := range maps.Keys(methods) {
					check.Contains(t, r.header.Get("Allow"), strings.ToUpper(allowed))
				}
				continue
			case path == "/telegram/updates":
				r.problem(http.StatusNotFound, api.CodeNotFound)
			case len(op.Security) > 0:
				r.problem(http.StatusUnauthorized, api.CodeUnauthorized)
			default:
				check.Equal(t, r.status, http.StatusOK)
			}
			routes = append(routes, path+" "+method)
		}
	}
	for _, promised := range []string{
		"/healthz GET", "/openapi.json GET", "/v1/audit GET", "/v1/events GET", "/v1/grants GET", "/v1/grants/{id} DELETE",
		"/v1/hooks POST", "/v1/identity GET", "/v1/pause GET", "/v1/pause POST", "/v1/presence POST", "/v1/requests GET",
		"/v1/requests POST", "/v1/requests/{id} GET", "/v1/requests/{id}/cancel POST", "/v1/requests/{id}/claim POST",
		"/v1/requests/{id}/decision POST", "/v1/requests/{id}/outcome POST", "/v1/resume POST", "/v1/sessions/resume POST",
	} {
		if !slices.Contains(routes, promised) {
			t.Errorf("%s is missing", promised)
		}
	}
}

func TestOpenAPIAgreesWithTheGateAboutSubmissions(t *testing.T) {
	g := queued(t)
	schema := g.spec.resolve(t, json.RawMessage(`{"$ref":"#/components/schemas/Submission"}`))
	for body, valid := range map[string]bool{
		`{"tool":"t"}`: true, `{"tool":"t","args":{"a":[1]},"expires_in":"90s","ask":true}`: true,
		`{}`: false, `{"tool":"t","args":[]}`: false, `{"tool":"t","extra":1}`: false, `{"tool":"t","expires_in":90}`: false,
	} {
		var value map[string]any
		g.Must(json.Unmarshal([]byte(body), &value))
		r := g.do(g.Agent, "POST /v1/requests", body)
		if documented := schema.Validate(value) == nil; documented != valid || (r.status == http.StatusCreated) != valid {
			t.Errorf("%s: the document says %v and the gate %d, want %v", body, documented, r.status, valid)
		}
		if strings.Contains(r.body, "$schema") || r.header.Get("Link") != "" {
			t.Errorf("the reply points to a schema: %v %s", r.header, r.body)
		}
	}
}

func TestOpenAPIDescribesACallback(t *testing.T) {
	g := queued(t)
	schema := g.spec.resolve(t, g.spec.Webhooks["callback"]["post"].RequestBody.Content["application/json"].Schema)
	r := g.Decide(g.Ana, g.Submit(g.Agent, api.Submission{Tool: "t", Args: []byte(`{}`), Detached: true}).ID, api.Deny)
	var body map[string]any
	g.Must(json.Unmarshal(check.Must(json.Marshal(api.Callback{Type: "request.denied", Timestamp: r.DecidedAt, Data: g.Wire(r)})), &body))
	check.NoError(t, schema.Validate(body))
	delete(body, "data")
	if schema.Validate(body) == nil {
		t.Error("a callback needs no data")
	}
}
