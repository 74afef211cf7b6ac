package httpapi

import (
	"cmp"
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/assent/assent/api"
)

const bearerScheme = "bearer"

func (s *server) getOpenAPI(c *call) error {
	document, err := s.openAPI()
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, json.RawMessage(document))
}

// describe makes the OpenAPI document from the routes and their Go types.
//
// Calls do not pass through huma.Register. It would decode each body twice, the first time into
// float64s, and its errors, which quote values, can be reshaped only through a global.
func describe(routes []route, version string) *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	document := &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info: &huma.Info{Title: "Assent", Version: version,
			Description: "An approval gate for AI agents. Replies may gain fields and values: take a value that you do not know as not approved."},
		Components: &huma.Components{Schemas: schemas, SecuritySchemes: map[string]*huma.SecurityScheme{
			secretScheme: {Type: "apiKey", In: "header", Name: secretHeader, Description: "The secret in `telegram.secret_file`."},
			bearerScheme: {Type: "http", Scheme: "bearer", Description: "An agent's or a person's token, from `assent tokens create`."},
		}},
	}
	var inputs []reflect.Type
	for _, rt := range routes {
		document.AddOperation(rt.operation(schemas))
		inputs = append(inputs, rt.body)
	}
	document.Webhooks = map[string]*huma.PathItem{"callback": {Post: describeCallback(schemas)}}
	for name, schema := range schemas.Map() {
		schema.AdditionalProperties = !slices.Contains(inputs, schemas.TypeFromRef("#/components/schemas/"+name))
		for field, property := range schema.Properties {
			property.Nullable = false // an empty list is [] or absent
			if field == "args" {
				property.Type, property.AdditionalProperties = huma.TypeObject, true
			}
		}
	}
	return document
}

// describeCallback is the one call that the gate makes, and does not take.
func describeCallback(schemas huma.Registry) *huma.Operation {
	header := func(name, doc string) *huma.Param {
		return &huma.Param{Name: name, In: "header", Description: doc, Required: true, Schema: &huma.Schema{Type: huma.TypeString}}
	}
	body := schemas.Schema(reflect.TypeFor[api.Callback](), true, "")
	return &huma.Operation{
		OperationID: "callback", Summary: "A detached request, a question or a proposal was decided, or has ended.",
		Description: "Posted at least once to the url of each [callbacks.NAME] that covers the request. It is never leave to run.",
		Parameters: []*huma.Param{
			header("webhook-id", "The same at every try."),
			header("webhook-timestamp", "The time of this try, in Unix seconds."),
			header("webhook-signature", "As Standard Webhooks describes, with the secret in the callback's secret_file."),
		},
		RequestBody: &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{jsonMedia: {Schema: body}}},
		Responses:   map[string]*huma.Response{"2XX": {Description: "Taken. After any other answer, or none, it is sent again."}},
	}
}

func (rt route) operation(schemas huma.Registry) *huma.Operation {
	content := func(media string, t reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{media: {Schema: schemas.Schema(t, true, "")}}
	}
	op := &huma.Operation{
		Method: rt.method, Path: rt.path, OperationID: rt.name, Summary: rt.summary,
		Description: rt.access.String(), Responses: map[string]*huma.Response{},
	}
	if rt.access == updateSecret {
		op.Security = []map[string][]string{{secretScheme: {}}}
	} else if rt.access != public {
		op.Security = []map[string][]string{{bearerScheme: {}}}
	}
	for _, p := range rt.params {
		schema := &huma.Schema{Type: cmp.Or(p.kind, huma.TypeString)}
		for _, choice := range p.choices {
			schema.Enum = append(schema.Enum, choice)
		}
		required := p.required || p.in == inPath
		op.Parameters = append(op.Parameters, &huma.Param{Name: p.name, In: p.in, Description: p.doc, Required: required, Schema: schema})
	}
	if rt.body != nil {
		op.RequestBody = &huma.RequestBody{Required: true, Content: content(jsonMedia, rt.body)}
	}
	for status, meaning := range rt.success {
		op.Responses[strconv.Itoa(status)] = &huma.Response{Description: meaning, Content: content(cmp.Or(rt.media, jsonMedia), rt.reply)}
		if status == http.StatusNoContent || status == http.StatusSwitchingProtocols {
			op.Responses[strconv.Itoa(status)].Content = nil
		}
	}
	codes := map[int][]string{}
	for _, code := range rt.codes() {
		codes[StatusOf(code)] = append(codes[StatusOf(code)], "`"+string(code)+"`")
	}
	for status, names := range codes {
		op.Responses[strconv.Itoa(status)] = &huma.Response{
			Description: "Codes: " + strings.Join(names, ", ") + ".", Content: content(problemMedia, reflect.TypeFor[api.Problem]()),
		}
	}
	return op
}

// codes lists the errors of a well-formed call, and of a bad query or body.
func (rt route) codes() []api.Code {
	if rt.access == public {
		return rt.refuses
	}
	codes := []api.Code{api.CodeUnauthorized, api.CodeInvalid, api.CodeUnavailable}
	if rt.access != anyToken && rt.access != updateSecret {
		codes = append(codes, api.CodeForbidden)
	}
	if rt.access != updateSecret {
		codes = append(codes, api.CodeBusy)
	}
	if rt.method == http.MethodPost || rt.method == http.MethodPut {
		codes = append(codes, api.CodeMalformed, api.CodeTooSlow, api.CodeTooLarge, api.CodeTooDeep, api.CodeDuplicateKey)
	}
	return append(codes, rt.refuses...)
}

func (a access) String() string {
	switch a {
	case anyToken:
		return "Takes an agent's or a person's token."
	case agentOnly:
		return "Takes an agent's token."
	case adminOnly:
		return "Takes the token of a person who is an admin."
	case updateSecret:
		return "Takes the updates' secret. It answers 404 unless `telegram.mode` is `webhook` or `relay`."
	case public:
		return "Takes no token."
	default:
		return "Takes a person's token."
	}
}
