package telegram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat/delivery"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/store"
)

const revokePrefix = "grant:r:"

// These keep a full list inside one message.
const (
	listedGrants  = 8
	listedName    = 32
	listedCommand = 120
	listedSession = 12
	listedCwd     = 60
)

func (m message) grants(ctx context.Context) error {
	list, err := m.grantList(ctx, m.chat)
	if err == nil {
		m.send(list, 0)
	}
	return err
}

// grantList shows the newest grants that a chat may see, each with a button that revokes it.
func (b *Bot) grantList(ctx context.Context, chat approval.ChatRef) (card.Message, error) {
	dir, err := b.store.Directory(ctx)
	if err != nil {
		return card.Message{}, err
	}
	grants, err := b.Views.InChat(chat, dir).Grants(ctx)
	if err != nil {
		return card.Message{}, err
	}
	binding, text := dir.Binding(chat), new(card.Text)
	switch {
	case !binding.Bound:
		return messageOf(text.Plain(notBound)), nil
	case binding.Brief:
		return messageOf(prose(text, "This chat is brief, so it is shown no grants. Use another, or `assent grants list`.")), nil
	case len(grants) == 0:
		return messageOf(text.Plain("No standing approvals")), nil
	}
	text.Bold("Standing approvals")
	var buttons []card.Button
	for i, grant := range grants[:min(len(grants), listedGrants)] {
		describeGrant(text.Plain(fmt.Sprintf("\n\n%d. ", i+1)), grant)
		buttons = append(buttons, card.Button{Label: fmt.Sprintf("Revoke %d", i+1), Data: revokePrefix + grant.ID, Style: card.Danger})
	}
	if more := len(grants) - listedGrants; more > 0 {
		prose(text, fmt.Sprintf("\n\n… and %d more. `assent grants list` shows them all.", more))
	}
	list := messageOf(text)
	list.Buttons = slices.Collect(slices.Chunk(buttons, 2))
	return list, nil
}

func describeGrant(text *card.Text, grant approval.Grant) {
	forSession := grant.Scope.Kind == approval.ScopeSession
	text.Code(clipped(approval.AgentWithProgram(grant.Agent, grant.Program), listedName))
	if forSession {
		text.Plain(" for session ").Code(clipped(grant.Session, listedSession))
	} else {
		text.Plain(" may run ").Code(clipped(grant.Tool, listedName))
	}
	if grant.Project != "" {
		text.Plain(" in project ").Code(clipped(grant.Project, listedName))
	}
	if grant.Scope.Kind == approval.ScopeTool {
		text.Plain(", with any arguments")
	}
	if covered := cmp.Or(grant.Name, grant.Command); covered != "" {
		text.Plain("\n").Code(clipped(covered, listedCommand))
	}
	if grant.Cwd != "" {
		text.Plain("\nin ").Code(clipped(grant.Cwd, listedCwd))
	}
	text.Plain("\nGiven by ").Name(grant.Person).Plain(" · until ")
	if forSession {
		text.Plain("it ends, or " + grant.ExpiresAt.UTC().Format("2 Jan 15:04 MST"))
	} else {
		text.Plain(grant.ExpiresAt.UTC().Format("2 Jan 2006"))
	}
}

// clipped shortens text as it will be shown, since escapes can make it many times longer.
func clipped(text string, limit int) string {
	keep := limit
	for len([]rune(redact.Line(approval.Shorten(text, keep)))) > limit && keep > 1 {
		keep--
	}
	return approval.Shorten(text, keep)
}

// revoke checks the person and the chat afresh, since the list may be old or the data forged.
func (p press) revoke(ctx context.Context, grantID string) error {
	dir, enrolled, err := p.enrolled(ctx, p.who)
	if err != nil {
		return err
	}
	if !enrolled {
		p.toast(p.id, toastStranger)
		return nil
	}
	answer, err := p.revokeIfShown(ctx, dir, grantID)
	if err != nil {
		return err
	}
	p.toast(p.id, answer)
	if slices.Contains(p.ownButtons(p.message), p.data) {
		p.delivery.Post(delivery.Reply{ChatID: p.chat.ID, Call: p.updateGrantList})
	}
	return nil
}

// updateGrantList reads the grants when its turn comes, so that a late edit cannot bring one back.
func (p press) updateGrantList(ctx context.Context) error {
	list, err := p.grantList(ctx, p.chat)
	if err != nil {
		return err
	}
	return p.client.Edit(ctx, p.chat.ID, p.messageID, list)
}

func (p press) revokeIfShown(ctx context.Context, dir *approval.Directory, grantID string) (answer string, err error) {
	grant, err := p.store.Read(ctx).Grant(grantID)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return toastGrantIsGone, nil
	case err != nil:
		return "", err
	case !dir.Binding(p.chat).ShowsWhole(grant.Project):
		return toastWrongChat, nil
	}
	_, err = p.Keeper.RevokeGrant(p.once(ctx), p.who, grant.ID)
	switch approval.CodeOf(err) {
	case api.CodeNotFound:
		return toastGrantIsGone, nil
	case approval.CodeNotEnrolled:
		return toastStranger, nil
	}
	return toastRevoked, err
}
