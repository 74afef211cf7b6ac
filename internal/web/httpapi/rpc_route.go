package httpapi

import (
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
)

func (s *server) rpcRoute() route {
	return route{
		method: http.MethodPost, path: "/rpc", name: "rpc", summary: "Call JSON-RPC 2.0 methods, for desktop apps",
		access: decider, body: reflect.TypeFor[rpcBody](), reply: reflect.TypeFor[rpcReply](), success: map[int]string{
			http.StatusOK:        "A result or an error for each call that has an id.",
			http.StatusNoContent: "Every call was a notification.",
		},
		handle: s.rpc,
	}
}

// rpcBody and rpcReply only describe the route.
type (
	rpcBody  struct{}
	rpcReply struct{}
)

func (rpcBody) Schema(r huma.Registry) *huma.Schema {
	method := func(name string, named *huma.Schema) *huma.Schema {
		positional := &huma.Schema{Type: huma.TypeArray, Items: &huma.Schema{}}
		return rpcEnvelope(map[string]*huma.Schema{
			"method": {Type: huma.TypeString, Enum: []any{name}}, "params": {OneOf: []*huma.Schema{named, positional}},
		}, "method")
	}
	return oneOrBatch(&huma.Schema{OneOf: []*huma.Schema{
		method(methodDecide, huma.SchemaFromType(r, reflect.TypeFor[rpcDecideParams]())),
		method(methodPending, &huma.Schema{Type: huma.TypeObject, AdditionalProperties: false}),
		method(methodRecent, huma.SchemaFromType(r, reflect.TypeFor[rpcRecentParams]())),
		method(methodEdit, huma.SchemaFromType(r, reflect.TypeFor[rpcEditParams]())),
		method(methodAnswer, huma.SchemaFromType(r, reflect.TypeFor[rpcAnswerParams]())),
		method(methodPendingQuestions, &huma.Schema{Type: huma.TypeObject, AdditionalProperties: false}),
		method(methodRecentAnswers, huma.SchemaFromType(r, reflect.TypeFor[rpcRecentParams]())),
	}})
}

func (rpcReply) Schema(r huma.Registry) *huma.Schema {
	item := r.Schema(reflect.TypeFor[rpcApproval](), true, "")
	return oneOrBatch(rpcEnvelope(map[string]*huma.Schema{
		"result": {OneOf: []*huma.Schema{item, {Type: huma.TypeArray, Items: item}}},
		"error":  r.Schema(reflect.TypeFor[rpcError](), true, ""),
	}, "id"))
}

func rpcEnvelope(members map[string]*huma.Schema, required string) *huma.Schema {
	members["jsonrpc"] = &huma.Schema{Type: huma.TypeString, Enum: []any{"2.0"}}
	members["id"] = &huma.Schema{Description: "A string, a number or null, returned as it was written. A notification has none."}
	return &huma.Schema{Type: huma.TypeObject, Properties: members, Required: []string{"jsonrpc", required}}
}

func oneOrBatch(one *huma.Schema) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{one, {Type: huma.TypeArray, Items: one, MinItems: new(1), MaxItems: new(maxBatch)}}}
}
