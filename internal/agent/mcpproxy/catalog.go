package mcpproxy

import (
	"maps"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/internal/util/strictjson"
)

// tool is what a server has said of one of its tools.
type tool struct {
	Name         string         `json:"name"`
	Annotations  jsontext.Value `json:"annotations"`
	InputSchema  schema         `json:"inputSchema"`
	OutputSchema outputSchema   `json:"outputSchema"`
}

// schema is the part of a JSON Schema that names arguments.
type schema struct {
	Header     string            `json:"x-mcp-header"`
	Properties map[string]schema `json:"properties"`
}

// UnmarshalJSON keeps what it can read, since a schema may also be true or false.
func (s *schema) UnmarshalJSON(data []byte) error {
	type fields schema
	_ = decodeLoosely(data, (*fields)(s))
	return nil
}

func (t tool) argumentNames() []string { return slices.Sorted(maps.Keys(t.InputSchema.Properties)) }

// catalog remembers every page of tools/list that has passed through.
type catalog struct {
	mu    sync.Mutex
	tools map[string]tool
}

// toolPage is the result of tools/list.
type toolPage struct {
	Tools []tool `json:"tools"`
}

func (c *catalog) learn(result jsontext.Value) {
	var page toolPage
	if decodeLoosely(result, &page) != nil {
		c.forgetAnnotations()
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tools == nil {
		c.tools = map[string]tool{}
	}
	for _, t := range page.Tools {
		if t.Annotations.Kind() != '{' || strictjson.Check(t.Annotations) != nil {
			t.Annotations = nil
		}
		c.tools[t.Name] = t
	}
}

// forgetAnnotations drops every tool's annotations. It keeps the schemas,
// which a client that does not list again still goes by.
func (c *catalog) forgetAnnotations() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, t := range c.tools {
		t.Annotations = nil
		c.tools[name] = t
	}
}

func (c *catalog) lookup(name string) tool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tools[name]
}
