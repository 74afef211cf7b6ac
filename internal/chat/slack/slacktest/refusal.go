package slacktest

import "fmt"

// refusal is Slack's answer to a call that fails.
type refusal struct {
	code      string
	detail    string // why, if the call is malformed
	malformed bool
	extra     object // more fields of the answer
}

// refuse answers a well-formed call that the state of the workspace does not allow.
func refuse(code string) *refusal { return &refusal{code: code} }

// malformed answers a call that no correct app makes. It becomes a violation.
func malformed(code, format string, args ...any) *refusal {
	return &refusal{code: code, detail: fmt.Sprintf(format, args...), malformed: true}
}

// TakeViolations returns the malformed calls and acks so far, each as "method: error: why", and
// forgets them, so that they do not fail the test.
func (s *Server) TakeViolations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.violations
	s.violations = nil
	return taken
}

func (s *Server) recordViolation(method string, r *refusal) {
	s.violations = append(s.violations, method+": "+r.code+": "+r.detail)
}

func (r *refusal) body() object {
	body := object{"ok": false, "error": r.code}
	if r.detail != "" {
		body["response_metadata"] = object{"messages": []string{"[ERROR] " + r.detail}}
	}
	for key, value := range r.extra {
		body[key] = value
	}
	return body
}
