package telegram_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	tt "github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/test/check"
)

func TestSeeingAButtonIsNotAuthority(t *testing.T) {
	t.Parallel()
	gatetest.Each(t, patientCallers(), func(t *testing.T, w *gatetest.World) {
		s := setUp(t, w, tt.Options{}).start()
		elsewhere := s.tg.NewGroup(otherID, "Other")
		s.Bind(otherID)
		_, otherCard := s.ask(s.group, "uptime")
		r, card := s.ask(s.group, "make deploy")
		foreign := s.command(elsewhere, s.ana, "/status", "Chat id")
		once := "appr:o:" + r.ID

		refusals := []struct {
			situation   string
			from        tt.User
			on          tt.Message
			data, toast string
		}{
			{"a stranger approves", s.stranger, card, once, "Not authorized"},
			{"a stranger denies", s.stranger, card, "appr:d:" + r.ID, "Not authorized"},
			{"a stranger tries an unknown id", s.stranger, card, "appr:o:nosuchrequest", "Not authorized"},
			{"a stranger has Ana's username", tt.User{ID: 998, Username: "ana"}, card, once, "Not authorized"},
			{"Ben approves Ana's request", s.ben, card, once, "Not your confirmation"},
			{"Ben denies it", s.ben, card, "appr:d:" + r.ID, "Not your confirmation"},
			{"a real id comes from another chat", s.ana, foreign, once, "Expired or not allowed"},
			{"a real id comes on another request's card", s.ana, otherCard, once, "Invalid action"},
			{"an unknown id comes on a real card", s.ana, card, "appr:o:nosuchrequest", "Already decided or expired"},
			{"the decision is unknown", s.ana, card, "appr:x:" + r.ID, "Invalid action"},
			{"the data is a command", s.ana, card, "/pause", "Invalid action"},
			{"the data is empty", s.ana, card, "", "Invalid action"},
			{"the data is not text", s.ana, card, "appr:o:\x00\xff", "Invalid action"},
		}
		for _, refusal := range refusals {
			t.Log(refusal.situation)
			s.forge(refusal.from, refusal.on, refusal.data, refusal.toast)
			s.expectStatus(r, api.StatusPending)
		}
		if audited := count(s.Events(""), approval.EventDecisionRefused); audited != len(refusals) {
			t.Errorf("%d refusals in the audit, want %d", audited, len(refusals))
		}
		if s.claim(r, "make deploy") || s.directory().Pause.On() || len(s.tg.Calls("editMessageText", "editMessageReplyMarkup")) > 0 {
			t.Fatal("a refused tap changed something")
		}

		s.tap(s.ana, card, "Approve", "Decision recorded")
		if !s.claim(r, "make deploy") || s.claim(r, "make deploy") {
			t.Error("want exactly one run")
		}
		s.closed(card, "make deploy", "approved by @ana via telegram", "running")
	})
}

func TestApprovedAndTheToolThenFails(t *testing.T) {
	s := running(t)
	r, card := s.ask(s.anaChat, "make")
	s.tap(s.ana, card, "Approve", "Decision recorded")
	s.claim(r, "make")
	_, err := s.Gate.Report(s.ctx, s.Host.Token, r.ID, api.Report{Outcome: api.OutcomeFailed, Result: "exit status 2"})
	s.Must(err)
	s.closed(card, "approved by @ana", "failed", "exit status 2")
}

func TestOneTapClosesEveryCopyAndALaterTapIsToldSo(t *testing.T) {
	s := running(t)
	r := s.Submit(s.Agent, gatetest.Shell("ls"))
	inGroup, inPrivate := s.cardOf(s.group, r), s.cardOf(s.anaChat, r)
	s.tap(s.ben, inGroup, "Deny", "Decision recorded")
	s.closed(inGroup, "denied by Ben via telegram")
	s.closed(inPrivate, "denied by Ben via telegram")

	s.tap(s.ana, inPrivate, "Approve", "Already decided or expired")
	if by := s.expectStatus(r, api.StatusDenied).DecidedBy; by != (approval.Actor{Person: "Ben", Label: "Ben", Surface: "telegram"}) {
		t.Errorf("decided by %+v, want the enrolled name and never the first name", by)
	}
	// The correction changes nothing, which is no failure.
	_, err := s.tg.WaitCall(s.ctx, func(c tt.Call) bool { return strings.Contains(c.Description, "not modified") })
	s.Must(err)
	s.stop()
	if stale, _ := s.Store.Read(s.ctx).StaleCards(); len(stale) > 0 || slices.Contains(s.Events(r.ID), approval.EventDeliveryFailed) {
		t.Errorf("out of date: %v; events: %v", stale, s.Events(r.ID))
	}
}

func TestOfTapsThatArriveTogetherTheFirstWins(t *testing.T) {
	s := running(t)
	r := s.submit(telegram.Place(groupID, 0), "", "ls")
	card := s.cardOf(s.group, r)
	first := s.tg.TapData(s.ana, card, "appr:o:"+r.ID)
	later := []*tt.Tap{s.tg.TapData(s.ben, card, "appr:d:"+r.ID), s.tg.TapData(s.ana, card, "appr:d:"+r.ID)}
	s.toasted(first, "Decision recorded")
	for _, tap := range later {
		s.toasted(tap, "Already decided or expired")
	}
	s.expectStatus(r, api.StatusApproved)
}

func TestATapOneSecondAfterTheDeadline(t *testing.T) {
	s := running(t)
	r, card := s.ask(s.anaChat, "ls")
	s.Clock.Advance(r.ExpiresAt.Sub(s.Clock.Now()) + time.Second - thinking)
	s.tap(s.ana, card, "Always", "Already decided or expired")
	s.closed(card, "expired")
	if grants, _ := s.View().Grants(s.ctx); len(grants) > 0 || s.claim(r, "ls") {
		t.Errorf("it ran, or left the grants %v", grants)
	}
}

func TestACardThatNobodyTapsClosesByItself(t *testing.T) {
	s := running(t)
	r, card := s.ask(s.anaChat, "ls")
	s.Advance(gate.DefaultExpires)
	s.closed(card, "expired")
	if s.claim(r, "ls") || s.Request(r.ID).DecidedBy != (approval.Actor{}) {
		t.Error("a timeout ran the tool, or has a decider")
	}
}

func TestAnInterruptedCallerCancelsInEveryChat(t *testing.T) {
	s := running(t)
	r := s.Submit(s.Agent, gatetest.Shell("ls"))
	cards := []tt.Message{s.cardOf(s.group, r), s.cardOf(s.anaChat, r)}
	_, err := s.Gate.Cancel(s.ctx, s.Agent.Token, r.ID)
	s.Must(err)
	for _, card := range cards {
		s.closed(card, "cancelled")
	}
}

func TestAfterARestartTheSameCardWorksOnceTheCallerIsBack(t *testing.T) {
	s := running(t)
	r, card := s.ask(s.anaChat, "ls")
	s.restart(5 * time.Second)
	s.tap(s.ana, card, "Approve", "Agent disconnected; tap again shortly")
	s.Hold(s.Host, r.ID)
	s.tap(s.ana, card, "Approve", "Decision recorded")
	if !s.claim(r, "ls") || s.claim(r, "ls") {
		t.Error("want exactly one run")
	}
	s.closed(card, "running")
	s.expectSaid(s.anaChat, 1)
}

func TestAfterARestartWithoutItsCallerTheOldButtonNeverApproves(t *testing.T) {
	s := stopped(t, gate.Config{Chats: gatetest.Telegram}, tt.Options{}).start()
	r, card := s.ask(s.anaChat, "ls")
	s.restart(5 * time.Second)
	s.tap(s.ana, card, "Approve", "Agent disconnected; tap again shortly")
	s.Advance(gate.DefaultCallerGrace)
	s.closed(card, "expired")
	s.tap(s.ana, card, "Approve", "Already decided or expired")
	s.expectStatus(r, api.StatusExpired)
}

func TestABriefChatSeesNoArgumentsAndCannotForgeAnApproval(t *testing.T) {
	s := running(t)
	_, err := s.Keeper.AddChat(s.ctx, directory.Operator(), approval.Chat{Place: telegram.Place(groupID, 0), Brief: true})
	s.Must(err)
	r, card := s.ask(s.group, "cat payroll")
	s.forge(s.ana, card, "appr:o:"+r.ID, "Invalid action")
	s.forge(s.ana, card, "appr:a:"+r.ID, "Invalid action")
	s.command(s.group, s.ana, "/status", "It is brief")
	s.tap(s.ana, card, "Deny", "Decision recorded")
	if closed := s.closed(card, "denied"); strings.Contains(card.Text+closed.Text, "payroll") {
		t.Errorf("the chat saw %q and %q", card.Text, closed.Text)
	}
}

func TestAChatUnboundBeforeTheDecisionCannotDecideButItsCardCloses(t *testing.T) {
	s := running(t)
	r, card := s.ask(s.group, "ls")
	s.command(s.group, s.ana, "/unbind", "Unbound")
	s.tap(s.ana, card, "Approve", "Expired or not allowed")
	_, err := s.Gate.Decide(t.Context(), gate.Ballot{RequestID: r.ID, Decision: api.Deny, Comment: "That is the payroll.", Who: s.Ana.Who()})
	s.Must(err)
	check.Equal(t, s.closed(card).Text, "🚫 This chat was unbound, so this card is closed.")
}

func TestAlwaysSettlesAnEqualCallAndNoOther(t *testing.T) {
	s := running(t)
	_, card := s.ask(s.anaChat, "ls /tmp")
	_, twin := s.ask(s.anaChat, "ls /tmp")
	s.tap(s.ana, card, "Always this command", "Decision recorded")
	s.closed(twin, "approved by a standing grant from Ana")
	other, _ := s.ask(s.anaChat, "rm -rf data")
	s.expectStatus(other, api.StatusPending)
}

func TestAVoteShortOfItsQuorumIsCounted(t *testing.T) {
	s := running(t)
	draft, _ := s.ask(s.anaChat, "ls")
	r := draft.Clone()
	r.ID, r.Requirements = "needstwo", []approval.Requirement{{Rule: "pair", Approvers: []string{approval.Anyone}, Quorum: 2}}
	s.Must(s.Store.Write(s.ctx, func(tx *store.Tx) error {
		if err := tx.AddRequest(r, r.Entry(approval.EventRequested, approval.Actor{}, tx.Now)); err != nil {
			return err
		}
		_, err := tx.AddCard(approval.Card{RequestID: r.ID, Route: approval.Route{Chat: telegram.Place(groupID, 0)}})
		return err
	}))
	s.Hold(s.Host, r.ID)
	card := s.cardOf(s.group, r)
	s.tap(s.ana, card, "Approve", "Vote recorded; more approvals are needed")
	s.see(s.group, tt.BotSaid("1 of 2"))
	s.tap(s.ben, card, "Approve", "Decision recorded")
}

func TestATapWithoutItsMessage(t *testing.T) {
	s := running(t)
	r, card := s.ask(s.group, "ls")
	inline := fmt.Sprintf(`{"id":"1","from":{"id":111},"inline_message_id":"x","chat_instance":"1","data":"appr:o:%s"}`, r.ID)
	s.Must(s.tg.WaitConfirmed(s.ctx, s.tg.Push("callback_query", inline)))
	s.expectStatus(r, api.StatusPending)
	s.toasted(s.tg.TapInaccessible(s.ana, card, "appr:o:"+r.ID), "Decision recorded")
}

func TestTheCardOfAnUnknownRequestLosesItsButtonsAndNoOtherMessageDoes(t *testing.T) {
	s := running(t)
	orphan := s.sendAsBot(`{"inline_keyboard":[[{"text":"Approve","callback_data":"appr:o:fromanotherdb"}]]}`)
	bystander := s.sendAsBot(`{"inline_keyboard":[[{"text":"Other","callback_data":"other"}]]}`)
	s.forge(s.ana, bystander, "appr:o:fromanotherdb", "Already decided or expired")
	s.tap(s.stranger, orphan, "Approve", "Not authorized")
	s.tap(s.ana, orphan, "Approve", "Already decided or expired")
	s.closed(orphan)
	s.expectSaid(s.group, 2)
	if edits := s.tg.Calls("editMessageReplyMarkup", "editMessageText"); len(edits) != 1 {
		t.Errorf("edits: %v", edits)
	}
}
