package bot

import (
	"context"
	"slices"

	"github.com/assent/assent/internal/approval"
)

func (m message) away(ctx context.Context) error {
	if err := m.setHere(ctx, false); err != nil {
		return err
	}
	words := "You are away. Your agents' own prompts come to you as cards. An agent that finishes waits for your reply, " +
		"which becomes its next instruction. /here ends that."
	if !m.hasPrivateChat() {
		words += " ⚠ A finished agent's card goes only to a private chat that is bound and not brief, and you have none. " +
			"Send /bind in your own chat with me."
	}
	m.say(words)
	return nil
}

func (m message) here(ctx context.Context) error {
	if err := m.setHere(ctx, true); err != nil {
		return err
	}
	m.say("You are at the keyboard. Your agents' own prompts and questions stay there, and no finished agent waits for a reply. " +
		"Calls that a rule asks about still come as cards. /away ends that.")
	return nil
}

// setHere lets the later of a person's /away and /here stand, whichever arrives first.
func (m message) setHere(ctx context.Context, here bool) error {
	guard := m.inOrder(m.order("presence:" + m.from.Account.ID))
	return m.Keeper.SetHere(ctx, m.caller(guard), here)
}

// hasPrivateChat reports whether an agent's words could reach the sender in private, on any service.
func (m message) hasPrivateChat() bool {
	return slices.ContainsFunc(m.person.Accounts, func(account approval.Account) bool {
		binding := m.dir.Binding(account.Place())
		showsSome := binding.Bound && !binding.Brief && !approval.CoversNothing(binding.Projects)
		return showsSome && slices.Contains(m.Gate.RunningChats(), account.Service)
	})
}
