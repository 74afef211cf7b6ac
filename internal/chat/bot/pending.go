package bot

import (
	"context"
	"fmt"
	"strings"

	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/gate"
)

// pending accounts for at most gate.FetchLimit requests, by a card or a pointer, and counts the rest.
func (m message) pending(ctx context.Context) error {
	all := strings.EqualFold(m.args, "all")
	switch {
	case m.args != "" && !all:
		m.say("Send /pending for what waits here, or `/pending all` to move those cards to the bottom.")
		return nil
	case !m.dir.Binding(m.chat).Bound:
		m.say(notBound)
		return nil
	case m.person.OnlyReads():
		m.say("You are an auditor, and an auditor only reads, so I fetch no cards for you. " +
			"The inbox lists what is pending: send /login in your own chat with me.")
		return nil
	}
	fetched, err := m.Gate.Fetch(ctx, m.caller(m.once()), m.reach(), all)
	if err != nil {
		return err
	}
	listed, more := fetched.Sent, fetched.More
	unsent, above := 0, 0
	for _, existing := range fetched.Existing {
		switch {
		case existing.MessageID == "":
			unsent++
		case m.raw.Reply != nil: // a private answer cannot point to a card
			above++
		case listed == gate.FetchLimit:
			more++
		default:
			listed++
			m.send(new(card.Text).Plain("☝ Still pending").Message(), existing.MessageID)
		}
	}
	switch {
	case fetched.More > 0 && !all:
		m.say(fmt.Sprintf("… and %d more. Send /pending again for the next.", more+unsent))
	case more > 0:
		m.say(fmt.Sprintf("… and %d more. `/pending all` brings the oldest cards to the bottom.", more+unsent))
	case above > 0:
		m.say(fmt.Sprintf("Still pending above: %d. `/pending all` brings their cards to the bottom.", above+unsent))
	case unsent > 0:
		m.say(fmt.Sprintf("Cards still on their way here: %d", unsent))
	case listed == 0:
		m.say("No approvals pending" + m.withinScope())
	case m.raw.Reply != nil:
		m.say(fmt.Sprintf("Cards on their way here: %d", listed))
	}
	return nil
}
