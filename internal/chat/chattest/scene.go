package chattest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat/bot"
	"github.com/assent/assent/internal/chat/turn"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

// thinking is how long a person takes to act, which also refills a chat's burst of messages.
const thinking = 4 * time.Second

// Scene is a gate with a bot on each of some stages, whose groups and private chats are bound.
type Scene struct {
	*gatetest.World
	// Stage is the first of Stages.
	Stage
	Stages []Stage
	// Turns is the agent's command, from the next Start on.
	Turns []string
	// GateURL is where /login links to, from the next Start on.
	GateURL string
	// Stop stops the bots.
	Stop func()

	anasAgent gatetest.Credential // made by the first Hook
}

// NewScene starts a gate and its bots. Its agent repeats what it is told.
func NewScene(t *testing.T, location string, stages ...func(*gatetest.World) Stage) *Scene {
	t.Helper()
	return SceneOver(gatetest.New(t, location, gate.Config{CallerGrace: 24 * time.Hour}), stages...)
}

// SceneOver is NewScene for a world that exists already, whose gate it restarts.
func SceneOver(w *gatetest.World, stages ...func(*gatetest.World) Stage) *Scene {
	w.TB.Helper()
	s := &Scene{World: w, Turns: []string{"cat"}, GateURL: GateURL}
	s.Config.Chats = nil
	for _, newStage := range stages {
		stage := newStage(s.World)
		s.Stages = append(s.Stages, stage)
		s.Config.Chats = append(s.Config.Chats, stage.Kind().Service)
		s.Config.Namings = append(s.Config.Namings, stage.Kind().Naming)
		for _, who := range []Who{Ana, Ben} {
			change := directory.PersonChange{Accounts: []approval.Account{stage.Account(who)}}
			_, _, err := s.Keeper.SetPerson(w.TB.Context(), directory.Operator(), string(who), change)
			s.Must(err)
		}
		s.Limit(approval.Chat{Place: stage.Group()})
	}
	s.Stage = s.Stages[0]
	s.Start()
	return s
}

// Start replaces the gate, and starts its bots, which must not be running.
func (s *Scene) Start() {
	s.TB.Helper()
	s.Restart()
	agent, err := turn.New(turn.Config{Command: s.Turns, Dir: s.TB.TempDir(), Unconfined: true}, s.Gate, s.Store, s.Log)
	s.Must(err)
	bots := bot.NewSet(s.Core, s.Store, agent, s.GateURL, s.Log)
	for _, stage := range s.Stages {
		_, err := bots.Add(stage.Kind(), stage.Settings(), func(string, string) {})
		s.Must(err)
	}
	s.Stop = Run(s.World, bots)
	for _, stage := range s.Stages {
		stage.AwaitListening()
	}
}

// Limit binds a chat with exactly these limits.
func (s *Scene) Limit(bound approval.Chat) {
	s.TB.Helper()
	_, err := s.Keeper.AddChat(s.TB.Context(), directory.Operator(), bound)
	s.Must(err)
}

// Think lets the time pass that a person takes to act.
func (s *Scene) Think() { s.Clock.Advance(thinking) }

// Call is a shell command of Ana's, from a chat or from none.
func Call(from approval.Place, command string) api.Submission {
	in := gatetest.Shell(command)
	in.Chat, in.Initiator, in.Session = from.String(), string(Ana), "work"
	return in
}

// Ask makes a Call, and waits for its card there.
func (s *Scene) Ask(from approval.Place, command string) (*approval.Request, Shown) {
	s.TB.Helper()
	s.Think()
	r := s.Submit(s.Host, Call(from, command))
	return r, s.CardOf(r, from)
}

// CardOf waits until a request's card is in a place, and on record.
func (s *Scene) CardOf(r *approval.Request, in approval.Place) Shown {
	s.TB.Helper()
	shown := s.stageOf(in).Await(in, IsCardOf(r))
	s.AwaitEntry(r, func(e api.AuditEntry) bool { return e.Event == approval.EventDelivered && e.Chat == in.String() })
	return shown
}

// IsCardOf matches a message that can deny a request.
func IsCardOf(r *approval.Request) func(Shown) bool {
	return func(m Shown) bool {
		return slices.ContainsFunc(m.Buttons, func(b card.Button) bool { return strings.HasSuffix(b.Data, ":"+r.ID) })
	}
}

func (s *Scene) stageOf(place approval.Place) Stage {
	return s.Stages[slices.IndexFunc(s.Stages, func(stage Stage) bool { return stage.Kind().Service == place.Service })]
}

// AwaitEntry waits for an entry of a request's audit, past or future.
func (s *Scene) AwaitEntry(r *approval.Request, match func(api.AuditEntry) bool) {
	s.TB.Helper()
	ctx, cancel := context.WithTimeout(s.TB.Context(), check.Patience)
	defer cancel()
	found := errors.New("found")
	err := s.Views.For(s.Ana.Token).Follow(ctx, 0, func(e api.Event) error {
		if e.RequestID == r.ID && match(e.AuditEntry) {
			return found
		}
		return nil
	})
	if !errors.Is(err, found) {
		s.TB.Fatalf("%v, after %v\n%s", err, s.Events(r.ID), s.Logged())
	}
}

// AwaitWhileTimePasses lets a second go by for each look, until something holds.
func (s *Scene) AwaitWhileTimePasses(what string, holds func() bool) {
	s.TB.Helper()
	check.Await(s.TB, what, func() bool {
		if holds() {
			return true
		}
		s.Clock.Advance(time.Second)
		return false
	})
}

// Tap presses a button on the first stage, and checks what the presser is told.
func (s *Scene) Tap(who Who, on Shown, label, want string) (again func()) {
	s.TB.Helper()
	return s.TapOn(s.Stage, who, on, label, want)
}

// TapOn is Tap on any stage.
func (s *Scene) TapOn(stage Stage, who Who, on Shown, label, want string) (again func()) {
	s.TB.Helper()
	button, found := on.Button(label)
	if !found {
		s.TB.Fatalf("no button %q on %q", label, on.Text)
	}
	s.Think()
	answer, again := stage.Press(who, on, button.Data)
	check.Contains(s.TB, answer, want)
	return again
}

// Tell is Stage.Command, after a moment.
func (s *Scene) Tell(who Who, in approval.Place, command, want string) Shown {
	s.TB.Helper()
	s.Think()
	return s.stageOf(in).Command(who, in, command, want)
}

// Closed waits until a card has no buttons, and says all of the parts.
func (s *Scene) Closed(in approval.Place, was Shown, parts ...string) Shown {
	s.TB.Helper()
	return s.stageOf(in).Await(in, func(m Shown) bool {
		missing := slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(m.Text, part) })
		return m.ID == was.ID && len(m.Buttons) == 0 && !missing
	})
}

// Expect checks a request's status, and returns the request as it stands.
func (s *Scene) Expect(r *approval.Request, want api.Status) *approval.Request {
	s.TB.Helper()
	now := s.Request(r.ID)
	if now.Status != want {
		s.TB.Fatalf("the request is %s (%s: %s), want %s", now.Status, now.Reason, now.Detail, want)
	}
	return now
}
