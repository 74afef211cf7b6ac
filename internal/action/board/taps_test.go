package board_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/chattest"
	tt "github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
)

const groupID, otherID = -4001, -4002

// scene is Ana's proposal for the project shop, and its card in a group of that project.
type scene struct {
	world
	ctx     context.Context
	tg      *tt.Server
	stopBot func()
	ana     tt.User
	card    tt.Message
}

func newScene(t *testing.T, w world) *scene {
	tg, err := tt.Start(tt.Options{Clock: w.Clock, NoRateLimits: true, NoPrivacy: true})
	w.Must(err)
	t.Cleanup(tg.Close)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	s := &scene{world: w, ctx: ctx, tg: tg, ana: tg.NewUser(gatetest.AnaID, "Ana", "ana")}
	tg.NewGroup(groupID, "Shop")
	tg.NewGroup(otherID, "Other")
	w.Bind(otherID, "shop")
	s.startBot()
	r, err := w.Gate.Propose(ctx, w.Host.Token, api.Proposal{
		Action: "create_task", Args: []byte(`{"title": "Ship it"}`), Project: "shop", Initiator: "Ana", Chat: w.Bind(groupID, "shop").String(),
	}, "")
	w.Must(err)
	s.card = s.see(groupID, "Ship it")
	delivered, found := context.WithCancel(ctx)
	defer found()
	_ = w.Views.For(w.Ana.Token).Follow(delivered, 0, func(e api.Event) error { // ends with its context
		if e.RequestID == r.ID && e.Event == approval.EventDelivered {
			found()
		}
		return nil
	})
	w.Must(ctx.Err())
	return s
}

func (s *scene) startBot() { s.stopBot = chattest.RunTelegram(s.World, s.tg) }

func (s *scene) see(chat int64, text string) tt.Message {
	s.TB.Helper()
	m, err := s.tg.Chat(chat).WaitMessage(s.ctx, func(m tt.Message) bool { return m.FromBot() && strings.Contains(m.Text, text) })
	s.Must(err)
	return m
}

// tap sends the data of one of the card's buttons from under a message.
func (s *scene) tap(from tt.User, under tt.Message, label string) string {
	s.TB.Helper()
	s.Clock.Advance(4 * time.Second) // refills the chat's burst of messages
	button, _ := s.card.Button(label)
	toast, err := s.tg.TapData(from, under, button.Data).Wait(s.ctx)
	s.Must(err)
	return toast.Text
}

func TestOnlyTheRightTapMakesATask(t *testing.T) {
	const recorded, ended, notAllowed = "Decision recorded", "Already decided or expired", "Expired or not allowed"
	const one, none = "[SHOP-1:backlog]", "[]"
	for _, row := range []struct {
		name         string
		before       func(*scene)
		toast, tasks string
	}{
		{"Ana confirms", func(*scene) {}, recorded, one},
		{"she has confirmed already", func(s *scene) { same(s.TB, s.tap(s.ana, s.card, "Confirm"), recorded) }, ended, one},
		{"she has cancelled", func(s *scene) { same(s.TB, s.tap(s.ana, s.card, "Cancel"), recorded) }, ended, none},
		{"it is Ben", func(s *scene) { s.ana = s.tg.NewUser(gatetest.BenID, "Ana", "") }, "Not your confirmation", none},
		{"it is a stranger", func(s *scene) { s.ana = s.tg.NewUser(gatetest.StrangerID, "Ana", "") }, "Not authorized", none},
		{"it has expired", func(s *scene) { s.Clock.Advance(time.Hour) }, ended, none},
		{"the scope was narrowed", func(s *scene) { s.Bind(groupID, "blog") }, notAllowed, none},
		{"the tap is from another chat", func(s *scene) {
			s.tg.Chat(otherID).Say(s.ana, "/status")
			buttons := s.card.Buttons
			s.card = s.see(otherID, "")
			s.card.Buttons = buttons
		}, notAllowed, none},
		{"the gate has restarted", func(s *scene) {
			s.stopBot()
			s.Clock.Advance(30 * time.Minute)
			s.Restart()
			s.startBot()
		}, recorded, one},
	} {
		t.Run(row.name, func(t *testing.T) {
			each(t, func(t *testing.T, w world) {
				s := newScene(t, w)
				same(t, w.tasks(store.TaskFilter{}), none)
				row.before(s)
				same(t, s.tap(s.ana, s.card, "Confirm"), row.toast)
				if same(t, w.tasks(store.TaskFilter{}), row.tasks); row.tasks == one {
					same(t, s.see(groupID, "Created SHOP-1").Buttons, none)
				}
			})
		})
	}
}

func TestAProposalOutsideItsChatsScopeReachesNobody(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		w.create("blog")
		r, err := w.Gate.Propose(t.Context(), w.Host.Token, api.Proposal{
			Action: "set_task_lifecycle", Args: []byte(`{"id": "BLOG-1", "lifecycle": "ready"}`), Initiator: "Ana", Chat: w.Bind(groupID, "shop").String(),
		}, "")
		w.Must(err)
		same(t, []string{string(r.Status), string(r.Reason)}, "[undeliverable chat_not_allowed]")
		same(t, w.tasks(store.TaskFilter{}), "[BLOG-1:backlog]")
	})
}
