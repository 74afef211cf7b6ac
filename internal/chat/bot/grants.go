package bot

import (
	"cmp"
	"context"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/redact"
)

const revokePrefix = "grant:r:"

// These keep a full list inside one message.
const (
	listedName    = 32
	listedCommand = 120
	listedSession = 12
	listedCwd     = 60
)

func (m message) grants(ctx context.Context) error {
	list, err := m.grantList(ctx)
	if err == nil {
		m.send(list, "")
	}
	return err
}

// grantList shows the newest grants that the person may see in the chat, each with a button that revokes it.
func (e event) grantList(ctx context.Context) (card.Message, error) {
	grants, err := e.Views.InChat(e.chat, e.person, e.dir).Grants(ctx)
	if err != nil {
		return card.Message{}, err
	}
	list := numberedList[approval.Grant]{
		title: "Standing approvals", none: "No standing approvals", noun: "grants", command: "assent grants list", describe: describeGrant,
		verb: "Revoke", buttonData: func(grant approval.Grant) string { return revokePrefix + grant.ID }, buttonsPerRow: 2,
	}
	return list.message(e, grants), nil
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
func (p press) revoke(ctx context.Context, grantID string) (string, error) {
	if p.stranger {
		return answerStranger, nil
	}
	if err := p.person.RequireWriter(); err != nil {
		return "", err
	}
	_, err := p.Views.InChat(p.chat, p.person, p.dir).Grant(ctx, grantID)
	if err == nil {
		_, err = p.Keeper.RevokeGrant(ctx, p.caller(p.once()), grantID)
	}
	p.refreshChatList(event.grantList)
	if approval.CodeOf(err) == api.CodeNotFound {
		return answerGrantIsGone, nil
	}
	return answerRevoked, err
}
