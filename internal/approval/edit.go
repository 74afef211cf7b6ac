package approval

// Edit is how people have changed a call. The zero value is a call that nobody has.
type Edit struct {
	// Revision counts the edits. A vote, and a card, hold for one revision only.
	Revision int    `json:"revision"`
	By       string `json:"by"` // who made the last one
	// Fields is a JSON object of the arguments that differ from the agent's, and Original is all of
	// the agent's, masked. Fields holds no secret. Both are empty once an edit has been undone.
	Fields   string `json:"fields,omitempty"`
	Original string `json:"original,omitempty"`
	// Fingerprint is keyed, of the real arguments as edited. It is known from the claim on.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// Edited reports whether the call differs from the one that the agent sent.
func (r *Request) Edited() bool { return r.Edit.Fields != "" }

// AskedArgs are the masked arguments as the agent sent them.
func (r *Request) AskedArgs() []byte {
	if r.Edited() {
		return []byte(r.Edit.Original)
	}
	return r.Args
}

// RunFingerprint stands for the real arguments that a claimed request runs with.
func (r *Request) RunFingerprint() string {
	if r.Edited() {
		return r.Edit.Fingerprint
	}
	return r.Fingerprint
}

// Outdated reports whether a card was made for the call as it stood before an edit.
func (c Card) Outdated(r *Request) bool { return c.Revision != r.Edit.Revision }
