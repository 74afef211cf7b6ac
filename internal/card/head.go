package card

import "github.com/assent/assent/internal/approval"

// AuditHead gives an admin the day's head, which the chat then keeps out of the gate's reach.
func AuditHead(o approval.Outgoing) Message {
	t := new(Text).Plain(headIcon).Bold("The audit's head").Plain(" for " + o.CreatedAt.UTC().Format("2 January 2006, 15:04 UTC"))
	t.line("").Code(o.Text)
	t.line("Keep this message. To check that nothing before it has been changed, run ").Code("assent audit verify --head HEAD")
	return t.Message()
}
