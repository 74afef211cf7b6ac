package turn

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
)

const (
	// lookInterval is the backstop for a lease that lapsed without waking anyone.
	lookInterval = 10 * time.Second
	retryAfter   = time.Second
)

// Voice is how turns speak in a chat.
type Voice interface {
	// Typing shows that the agent is at work, until ctx ends.
	Typing(ctx context.Context, turn store.ChatTurn)
	// Answer sends a turn's Reply and Remark, or gives them up for good. It fails only if ctx ends first.
	Answer(ctx context.Context, turn store.ChatTurn) error
}

// job is the work under way for one turn: running it, or sending its reply.
type job struct {
	runs bool
	stop context.CancelCauseFunc
}

// scheduler is the state of one call of Run, whose goroutine owns it.
type scheduler struct {
	*Agent
	lead     store.Guard
	voices   map[string]Voice
	jobs     map[string]job
	finished chan string
}

// Run starts turns and sends their replies until ctx ends, and then ends those that are running.
// Only the leading node may call it. A turn waits if voices has none under its service's name.
func (a *Agent) Run(ctx context.Context, lead store.Guard, voices map[string]Voice) {
	s := scheduler{Agent: a, lead: lead, voices: voices, jobs: map[string]job{}, finished: make(chan string)}
	for failing := false; ctx.Err() == nil; {
		next, audited := a.clock.Now().Add(lookInterval), a.store.Audited.Next()
		err := s.look(ctx)
		if err != nil && ctx.Err() == nil {
			next = a.clock.Now().Add(retryAfter)
			if !failing {
				a.log.ErrorContext(ctx, "cannot read the chat's turns; trying again", "error", err)
			}
		}
		failing = err != nil
		if failing || len(s.jobs) == 0 {
			audited = nil
		}
		select {
		case <-audited:
		case <-a.news:
		case id := <-s.finished:
			delete(s.jobs, id)
		case <-a.clock.At(next):
		case <-ctx.Done():
		}
	}
	for range len(s.jobs) {
		<-s.finished
	}
}

// look gives a job to the first turn of each conversation. The next waits until its reply is out.
func (s *scheduler) look(ctx context.Context) error {
	turns, err := s.store.Read(ctx).ChatTurns()
	if err != nil {
		return err
	}
	dir, err := s.store.Directory(ctx)
	if err != nil {
		return err
	}
	turns = slices.DeleteFunc(turns, func(t store.ChatTurn) bool { return s.voices[t.Chat.Service] == nil })
	running, busy := 0, map[store.Conversation]bool{}
	for _, turn := range turns {
		j, underWay := s.jobs[turn.ID]
		if j.runs {
			running++
		}
		busy[turn.Conversation] = busy[turn.Conversation] || underWay || turn.State != store.TurnQueued
	}
	for _, turn := range turns {
		switch j, underWay := s.jobs[turn.ID]; {
		case underWay && j.runs && turn.Stopped:
			j.stop(errStopped)
		case underWay && j.runs && turn.State == store.TurnRunning && dir.HasNode(turn.Node) && revoked(dir, turn.Conversation, turn.TokenID):
			j.stop(errRevoked)
		case underWay:
		case turn.State == store.TurnAnswered:
			s.start(ctx, turn, false, s.answer)
		case turn.State == store.TurnRunning && (!dir.HasNode(turn.Node) || turn.Node == dir.Leader):
			s.start(ctx, turn, false, s.reportCutOff) // The leader is this node, which has no job for it.
		case turn.State == store.TurnQueued && !busy[turn.Conversation] && running < s.config.MaxTurns:
			running++
			busy[turn.Conversation] = true
			s.start(ctx, turn, true, s.runTurn)
		}
	}
	return nil
}

// start leaves a job that fails to the next look, which finds the turn as it was last stored.
func (s *scheduler) start(ctx context.Context, turn store.ChatTurn, runs bool, work func(context.Context, store.ChatTurn) error) {
	own, stop := context.WithCancelCause(ctx)
	s.jobs[turn.ID] = job{runs: runs, stop: stop}
	go func() {
		defer stop(nil)
		if err := work(own, turn); err != nil && ctx.Err() == nil {
			s.log.ErrorContext(ctx, "cannot store the state of a chat turn; trying again", "turn", turn.ID, "error", err)
			s.pause(ctx)
		}
		s.finished <- turn.ID
	}()
}

func (a *Agent) pause(ctx context.Context) {
	clock.SleepUntil(ctx, a.clock, a.clock.Now().Add(retryAfter))
}

// persist makes a write at least once, and again after each fault until ctx ends.
func (a *Agent) persist(ctx context.Context, write func(context.Context) error) error {
	for {
		err := write(context.WithoutCancel(ctx))
		if err == nil || ctx.Err() != nil || errors.Is(err, store.ErrNotLeader) {
			return err
		}
		a.pause(ctx)
	}
}

func (s *scheduler) reportCutOff(ctx context.Context, turn store.ChatTurn) error {
	s.log.WarnContext(ctx, "a chat turn was cut off", "turn", turn.ID, "chat", turn.Chat.String())
	return s.store.WriteUnder(ctx, s.lead, func(tx *store.Tx) error { return conclude(tx, turn.ID, "", remarkCutOff) })
}

// answer sends the reply, and then lets the cards of the turn's proposals follow.
func (s *scheduler) answer(ctx context.Context, turn store.ChatTurn) error {
	if err := s.voices[turn.Chat.Service].Answer(ctx, turn); err != nil {
		return err
	}
	err := s.persist(ctx, func(ctx context.Context) error {
		return s.store.WriteUnder(ctx, s.lead, func(tx *store.Tx) error { return tx.DeleteChatTurn(turn.ID) })
	})
	if err != nil {
		return err
	}
	if turn.TokenID == "" {
		return nil
	}
	return s.gate.ReleaseTurn(ctx, s.lead, turn.TokenID)
}

// conclude stores what is to be said of a turn, unless it has been dropped.
func conclude(tx *store.Tx, id, reply, remark string) error {
	turn, err := tx.ChatTurn(id)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	turn.State, turn.Message, turn.Reply, turn.Remark = store.TurnAnswered, "", reply, remark
	return tx.SaveChatTurn(turn)
}
