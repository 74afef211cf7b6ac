package card

import "github.com/assent/assent/internal/approval"

// AuditHead gives an admin the day's head, which the chat then keeps out of the gate's reach.
// It has no quote or apostrophe, so that all of it can be pasted into a shell.
func AuditHead(o approval.Outgoing) Message {
	t := new(Text).Plain(headIcon).Bold("Audit head").Plain(" for " + o.CreatedAt.UTC().Format("2 January 2006, 15:04 UTC"))
	t.line("").Code(o.Text)
	t.line("Keep this message. To check that nothing before it has been changed, run ").Code("assent audit verify --head HEAD")
	return t.Message()
}
