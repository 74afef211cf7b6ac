package bot

import (
	"context"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/delivery"
	"github.com/assent/assent/internal/gate"
)

// press is one press of a button.
type press struct {
	event
	raw chat.Press
}

// Pressed implements chat.Host.
func (b *bot) Pressed(ctx context.Context, raw chat.Press) error {
	p := press{event: event{bot: b, id: raw.Event, from: raw.From, chat: raw.Chat}, raw: raw}
	tap, isTap := card.ParseButton(raw.Data)
	isDecision := isTap && tap.Action == card.Decide
	grantID, isRevocation := strings.CutPrefix(raw.Data, revokePrefix)
	sessionID, isSwitch := parseSessionButton(raw.Data)
	var words string
	var err error
	switch {
	case isDecision && raw.AskReason != nil:
		words, err = p.askReason(ctx, tap)
	case isDecision:
		words, err = p.decide(ctx, tap)
	case isRevocation:
		words, err = p.revoke(ctx, grantID)
	case isSwitch && b.agent != nil:
		words, err = p.switchSession(ctx, sessionID)
	default:
		words, err = answerInvalid, b.Gate.RefuseButton(ctx, p.caller(p.once()))
	}
	code := approval.CodeOf(err)
	if code != "" && code != approval.CodeRepeated {
		words, err = refusalWords(code), nil
	}
	if err == nil && words != "" {
		turnsAway := words == answerStranger || words == answerInvalid
		b.queueAnswer(turnsAway, func(ctx context.Context) error { return raw.Answer(ctx, words, words == answerStranger) })
	}
	return faultOf(err)
}

// decide casts the press's ballot. Like each handler of a press, it returns what to tell the
// presser, or a refusal whose code says that.
func (p press) decide(ctx context.Context, tap card.Tap) (string, error) {
	offer := card.ReadButtons(p.raw.On.Buttons)
	at := gate.Press{
		Chat: p.chat, MessageID: p.raw.On.ID, Kind: tap.Kind, Late: p.raw.Late,
		IsCard: offer.RequestID == tap.RequestID, Whole: offer.Whole, Revision: offer.Revision,
	}
	r, err := p.Gate.Decide(ctx, gate.Ballot{
		RequestID: tap.RequestID, Decision: tap.Decision, Comment: p.raw.Reason, Stop: p.raw.Stop,
		Change: api.Edit{Revision: tap.Revision()}, Who: p.caller(p.once()), Press: &at,
	})
	switch {
	case approval.CodeOf(err) == api.CodeNotFound && at.IsCard:
		return answerEnded, p.closeOrphan(ctx)
	case err != nil:
		return "", err
	case r.Pending():
		return answerVoted, nil
	case p.raw.Stop:
		return answerStopped, nil
	}
	return answerDecided, nil
}

// askReason opens the dialog for someone who could deny the request now. That is only a courtesy,
// since the gate authorises the dialog's answer. Anyone else's press is put to the gate at once,
// which refuses and records it.
func (p press) askReason(ctx context.Context, tap card.Tap) (string, error) {
	requestID := tap.RequestID
	dir, err := p.store.Directory(ctx)
	if err != nil {
		return "", err
	}
	r, err := p.Gate.Request(ctx, requestID)
	if faultOf(err) != nil {
		return "", err
	}
	var deciders []approval.Person
	if err == nil && r.Pending() {
		deciders = r.Deciders(dir)
	}
	i := slices.IndexFunc(deciders, func(person approval.Person) bool { return slices.Contains(person.Accounts, p.from.Account) })
	if i < 0 {
		return p.decide(ctx, card.Tap{RequestID: requestID, Kind: tap.Kind, Decision: api.Deny})
	}
	if err := p.raw.AskReason(ctx, r.Session != "" && !deciders[i].Guest); err != nil {
		p.log.WarnContext(ctx, "cannot open the dialog for a reason", "request", requestID, "error", err)
		return answerNoDialog, nil
	}
	return "", nil
}

// closeOrphan takes the buttons off the card of a request that the database does not have.
func (p press) closeOrphan(ctx context.Context) error {
	recorded, err := p.requestOnRecord(ctx, p.chat, p.raw.On.ID)
	if err == nil && recorded == "" {
		p.delivery.Post(delivery.Reply{Chat: p.chat, Call: p.raw.RemoveButtons})
	}
	return err
}

// refreshList rewrites the list that the pressed button is really on. It makes the list when its
// turn comes, so that a late edit cannot bring an old one back.
func (p press) refreshList(list func(context.Context) (card.Message, error)) {
	if !slices.Contains(p.raw.On.Buttons, p.raw.Data) {
		return
	}
	p.delivery.Post(delivery.Reply{Chat: p.chat, Call: func(ctx context.Context) error {
		fresh, err := list(ctx)
		if err != nil {
			return err
		}
		return p.raw.Rewrite(ctx, fresh)
	}})
}
