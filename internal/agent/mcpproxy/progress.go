package mcpproxy

import (
	"github.com/go-json-experiment/json/jsontext"
)

type progress struct {
	Token    jsontext.Value `json:"progressToken"`
	Progress float64        `json:"progress"`
	Total    *float64       `json:"total,omitzero"`
	Message  string         `json:"message,omitempty"`
}

type progressNotification struct {
	JSONRPC string   `json:"jsonrpc"`
	Method  string   `json:"method"`
	Params  progress `json:"params"`
}

// sendProgress shows a client that asked for progress that its call is alive.
func (s *session) sendProgress(e *exchange, status string) {
	token := e.params.Meta.ProgressToken
	s.mu.Lock()
	wanted, count := identify(token) != "" && s.attached(e), e.ownProgress
	if wanted {
		e.ownProgress++
	}
	s.mu.Unlock()
	if wanted {
		s.toClient(encode(progressNotification{"2.0", methodProgress, progress{Token: token, Progress: float64(count), Message: status}}))
	}
}

// shiftProgress puts the server's progress after the proxy's own, since values must only rise.
func (s *session) shiftProgress(m *message) []byte {
	var reported progress
	if decodeLoosely(m.Params, &reported) != nil {
		return m.line
	}
	shift := float64(s.ownProgressFor(identify(reported.Token)))
	var whole, fields map[string]jsontext.Value
	if shift == 0 || decodeLoosely(m.line, &whole) != nil || decodeLoosely(m.Params, &fields) != nil {
		return m.line
	}
	fields["progress"] = encode(reported.Progress + shift)
	if reported.Total != nil {
		fields["total"] = encode(*reported.Total + shift)
	}
	whole["params"] = encode(fields)
	return encode(whole)
}

func (s *session) ownProgressFor(token identifier) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.open {
		if e.ownProgress > 0 && identify(e.params.Meta.ProgressToken) == token {
			return e.ownProgress
		}
	}
	return 0
}
