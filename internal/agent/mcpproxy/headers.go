package mcpproxy

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	headerSession = "Mcp-Session-Id"
	headerVersion = "Mcp-Protocol-Version"
	mediaJSON     = "application/json"
	mediaEvents   = "text/event-stream"
)

// ParseHeaders reads lines of the form "Name: value". Blank lines and lines that start with # are
// skipped. Errors never quote a value.
func ParseHeaders(file string) (http.Header, error) {
	header := http.Header{}
	form := regexp.MustCompile(`^([A-Za-z0-9_-]+)[ \t]*:[ \t]*([\t -~]+)$`)
	// With an idempotency key, Go would repeat an approved call after a broken connection.
	reserved := []string{"Accept", "Content-Length", "Content-Type", "Host", "Last-Event-Id", "Idempotency-Key", "X-Idempotency-Key"}
	for i, line := range strings.Split(strings.TrimPrefix(file, "\uFEFF"), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		parts := form.FindStringSubmatch(line)
		if parts == nil {
			return nil, fmt.Errorf(`line %d is not a header; write it as "Authorization: Bearer TOKEN", in ASCII, and save the file as UTF-8`, i+1)
		}
		name := http.CanonicalHeaderKey(parts[1])
		if slices.Contains(reserved, name) || strings.HasPrefix(name, "Mcp-") {
			return nil, fmt.Errorf("line %d sets %s, which is the proxy's to set; remove it", i+1, name)
		}
		header.Add(name, parts[2])
	}
	return header, nil
}

// sessionHeader holds what the legacy handshake agreed on, if there was one.
func (e *endpoint) sessionHeader() http.Header {
	e.mu.Lock()
	defer e.mu.Unlock()
	header := http.Header{}
	if e.sessionID != "" {
		header.Set(headerSession, e.sessionID)
	}
	if e.agreed != "" {
		header.Set(headerVersion, e.agreed)
	}
	return header
}

// headerFor returns a message's headers. Those of the modern era come from the body, so that the
// two cannot disagree.
func (e *endpoint) headerFor(m *message) http.Header {
	header := http.Header{}
	if m.method != methodInitialize {
		header = e.sessionHeader()
	}
	header.Set("Content-Type", mediaJSON)
	header.Set("Accept", mediaJSON+", "+mediaEvents)
	version := e.modernVersion(m)
	if version == "" {
		return header
	}
	header.Set(headerVersion, headerValue(version))
	if m.method != "" {
		header.Set("Mcp-Method", headerValue(m.method))
	}
	switch {
	case m.method == methodCall:
		copyToHeaders(header, e.s.tools.lookup(text(m.params.Name)).InputSchema, m.arguments())
		fallthrough
	case m.method == "prompts/get":
		header.Set("Mcp-Name", headerValue(text(m.params.Name)))
	case m.method == "resources/read":
		header.Set("Mcp-Name", headerValue(text(m.params.URI)))
	case strings.HasPrefix(m.method, "tasks/") && given(m.params.TaskID):
		header.Set("Mcp-Name", headerValue(text(m.params.TaskID)))
	}
	return header
}

// modernVersion is empty in the legacy era. A notification names no version, and follows the requests.
func (e *endpoint) modernVersion(m *message) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	version := text(m.params.Meta.Version)
	if m.isRequest() {
		e.declared = version
	}
	return cmp.Or(version, e.declared)
}

// copyToHeaders copies the arguments that a schema marks with x-mcp-header into headers.
func copyToHeaders(header http.Header, of schema, value jsontext.Value) {
	switch kind := value.Kind(); {
	case kind == '{' && len(of.Properties) > 0:
		var members map[string]jsontext.Value
		_ = decodeLoosely(value, &members) // parseClient has checked it
		for name, property := range of.Properties {
			copyToHeaders(header, property, members[name])
		}
	case of.Header == "":
	case kind == '"':
		header.Set("Mcp-Param-"+of.Header, headerValue(text(value)))
	case kind == '0' || kind == 't' || kind == 'f':
		header.Set("Mcp-Param-"+of.Header, string(value))
	}
}

// headerValue wraps text that a header could not carry as it is in the protocol's Base64 form.
func headerValue(value string) string {
	const prefix, suffix = "=?base64?", "?="
	odd := strings.ContainsFunc(value, func(c rune) bool { return c > unicode.MaxASCII || unicode.IsControl(c) })
	if odd || value != strings.TrimSpace(value) || (strings.HasPrefix(value, prefix) && strings.HasSuffix(value, suffix)) {
		return prefix + base64.StdEncoding.EncodeToString([]byte(value)) + suffix
	}
	return value
}
