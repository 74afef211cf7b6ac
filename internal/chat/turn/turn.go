package turn

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/store"
)

const (
	remarkCutOff = "The gate stopped while the agent was working on this. It was not run again; " +
		"check what it had done, and write again if you need to."
	remarkStopped  = "Stopped. The calls that waited for approval are cancelled."
	remarkRevoked  = "The agent was stopped, and its reply left out, because this chat's binding or your enrolment changed."
	remarkNarrowed = "Your projects here have changed since you wrote that, so the agent did not get it. Send it again if you still mean it."
	remarkSilent   = "The agent ended without a reply."

	// RemarkCut is said after a reply that was cut short.
	RemarkCut = "The reply was too long, and the rest is left out."

	shownErrors = 500
	// tokenSlack lets the timeout end a turn before its token's expiry does.
	tokenSlack = 10 * time.Second
)

var (
	errStopped  = errors.New("stopped")
	errRevoked  = errors.New("lost its access")
	errTimedOut = errors.New("timed out")
)

// runTurn takes a queued turn as far as its stored reply.
func (s *scheduler) runTurn(ctx context.Context, turn store.ChatTurn) error {
	if err := s.config.CheckSandbox(); err != nil {
		s.log.ErrorContext(ctx, "a chat turn was refused", "turn", turn.ID, "error", err)
		remark := fmt.Sprintf("The agent did not get your message: %v.", err)
		return s.store.WriteUnder(ctx, s.lead, func(tx *store.Tx) error { return conclude(tx, turn.ID, "", remark) })
	}
	run, err := s.begin(ctx, turn)
	if approval.CodeOf(err) != "" {
		return s.store.WriteUnder(ctx, s.lead, func(tx *store.Tx) error { return conclude(tx, turn.ID, "", err.Error()) })
	} else if err != nil {
		return err
	}
	s.log.InfoContext(ctx, "chat turn started", "turn", turn.ID, "chat", turn.Chat.String(), "person", run.token.Owner, "session", run.session.Name)
	out, failure := s.supervise(ctx, turn, run)
	if errors.Is(failure, context.Canceled) {
		return nil // The next leader reports it.
	}
	s.log.InfoContext(ctx, "chat turn ended", "turn", turn.ID, "failure", failure)
	reply, remark := s.describe(out, failure, run.credential)
	return s.persist(ctx, func(ctx context.Context) error {
		return s.store.WriteUnder(ctx, s.lead, func(tx *store.Tx) error {
			// It may also have ended by itself before the scheduler looked.
			if dir := tx.Directory(); errors.Is(failure, errRevoked) || revoked(dir, turn.Conversation, run.token.ID) {
				if !dir.Binding(dir.Current(turn.Chat)).Bound {
					return conclude(tx, turn.ID, "", "")
				}
				return conclude(tx, turn.ID, "", remarkRevoked)
			}
			if failure == nil {
				if err := run.establish(tx); err != nil {
					return err
				}
			}
			return conclude(tx, turn.ID, reply, remark)
		})
	})
}

// revoked reports whether a turn that has started has since lost its token, or its right to one.
func revoked(dir *approval.Directory, c store.Conversation, tokenID string) bool {
	_, held := dir.Token(tokenID)
	c.Chat = dir.Current(c.Chat)
	return !held || admit(dir, c) != nil
}

// started is a turn that is on record as running.
type started struct {
	token      approval.Token
	credential string
	session    store.ChatSession
	input      string
	told       []string // the proposals whose endings are in the input
}

// begin erases the message in the commit that marks the turn as running, so it cannot run twice.
func (s *scheduler) begin(ctx context.Context, turn store.ChatTurn) (run started, err error) {
	run.session, err = s.store.Read(ctx).ChatSession(turn.Conversation, turn.SessionID)
	if err != nil {
		return run, err
	}
	switch run.session.State {
	case store.SessionTried:
		// The agent may or may not have kept that name, so it could neither start nor resume it for sure.
		run.session.Name = uuid.NewString()
	case store.SessionFresh:
		run.session.State = store.SessionTried
	}
	run.token, run.credential, err = s.gate.BeginTurn(ctx, s.lead, gate.Turn{
		Speaker: turn.Speaker, Chat: turn.Chat, Session: run.session.Name, Life: s.config.Timeout + tokenSlack,
	})
	if err != nil {
		return run, err
	}
	err = s.store.WriteUnder(ctx, s.lead, func(tx *store.Tx) error {
		turn, err := tx.ChatTurn(turn.ID)
		if errors.Is(err, store.ErrNotFound) {
			return approval.Refuse(approval.CodeRepeated, "it was dropped meanwhile")
		} else if err != nil {
			return err
		}
		if err := admit(tx.Directory(), turn.Conversation); err != nil {
			return err
		}
		if revoked(tx.Directory(), turn.Conversation, run.token.ID) || !withinScope(tx.Directory(), run.session) {
			return approval.Refuse(approval.CodeWrongChat, remarkNarrowed)
		}
		run.session.Projects = run.token.Projects
		run.input, run.told, err = withEndings(tx, run.token, turn.Message)
		if err != nil {
			return err
		}
		turn.State, turn.Node, turn.TokenID, turn.Message = store.TurnRunning, run.token.Node, run.token.ID, ""
		if err := tx.SaveChatSession(run.session); err != nil {
			return err
		}
		return tx.SaveChatTurn(turn)
	})
	if err != nil {
		_ = s.gate.ReleaseTurn(ctx, s.lead, run.token.ID) // Nobody has the token, and it runs out by itself.
	}
	return run, err
}

// establish records what the agent is now known to have taken in.
func (run started) establish(tx *store.Tx) error {
	for _, id := range run.told {
		if err := tx.PutTicket(store.TicketTold, id, "", endingsKept); err != nil {
			return err
		}
	}
	run.session.State = store.SessionEstablished
	return tx.SaveChatSession(run.session)
}

// supervise runs the command. The token dies as soon as the turn is to end, whatever the command does.
func (s *scheduler) supervise(ctx context.Context, turn store.ChatTurn, run started) (output, error) {
	running, end := context.WithCancelCause(ctx)
	timeout := s.clock.At(run.token.CreatedAt.Add(s.config.Timeout))
	var beside sync.WaitGroup
	beside.Go(func() { s.voices[turn.Chat.Service].Typing(running, turn) })
	beside.Go(func() {
		select {
		case <-timeout:
			end(errTimedOut)
		case <-running.Done():
		}
		if err := s.persist(ctx, func(ctx context.Context) error { return s.gate.EndTurn(ctx, s.lead, run.token.ID) }); err != nil {
			s.log.WarnContext(ctx, "cannot end a chat turn's token, which will run out by itself", "turn", turn.ID, "error", err)
		}
	})
	out, err := s.config.execute(running, run)
	if err != nil && running.Err() != nil {
		err = context.Cause(running)
	}
	end(nil)
	beside.Wait()
	return out, err
}

// describe sorts what a turn leaves into the agent's words and the gate's.
func (s *scheduler) describe(out output, failure error, credential string) (reply, remark string) {
	mask := func(text string) string {
		masked, _ := redact.Text(strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), credential, redact.Mask))
		return strings.TrimSpace(masked)
	}
	reply = mask(out.reply.String())
	exit, exited := errors.AsType[*exec.ExitError](failure)
	switch {
	case errors.Is(failure, errStopped):
		return "", remarkStopped
	case errors.Is(failure, errTimedOut):
		return reply, fmt.Sprintf("The agent was stopped after %s, the limit of a turn (`chat.timeout`).", s.config.Timeout)
	case exited:
		complaint := []rune(mask(out.errors.String()))
		return strings.TrimSpace(reply + "\n\n" + string(complaint[max(0, len(complaint)-shownErrors):])), fmt.Sprintf("The agent failed (%s).", exit)
	case failure != nil:
		return "", "The agent could not be started. Run `assent doctor` on the gate's machine, and see the gate's log."
	case out.reply.cut:
		return reply, RemarkCut
	case reply == "":
		return "", remarkSilent
	}
	return reply, ""
}
