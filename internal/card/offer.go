package card

import "github.com/assent/assent/api"

// sessionOffer says what "For this session" would cover. It is never cut: the gate offers only what is short.
func sessionOffer(t *Text, r api.Request) {
	if r.ForSession != "" {
		t.line("For this session would cover ").Code(r.ForSession)
	}
}

// grantGiven adds to a verdict which standing approval came with it.
func grantGiven(t *Text, decision api.Decision) {
	switch decision {
	case api.ApproveSession:
		t.aside("for this session")
	case api.ApproveAlways:
		t.aside("always")
	case api.ApproveOnce, api.Deny:
	}
}
