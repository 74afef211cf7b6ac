package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
)

// writeFile asks to make a scene's change to its file, and takes no edit.
func (s *story) writeFile(sc scene, call api.Submission) (api.Request, error) {
	call.Tool, call.Args, call.Cwd = sc.tool, []byte(sc.args), s.folder
	return s.agent.Guard(s.ctx, call, func(context.Context) (string, error) {
		return "", os.WriteFile(filepath.Join(s.folder, sc.file), []byte(sc.after), 0o600)
	}, client.OnPending(s.asked))
}

// refund writes down the refund that was approved, which may not be the one that it asked for.
func (s *story) refund(sc scene, call api.Submission) (api.Request, error) {
	call.Tool, call.Args = sc.tool, []byte(sc.args)
	return s.agent.GuardEditable(s.ctx, call, func(_ context.Context, args json.RawMessage) (string, error) {
		var approved struct {
			Order  string
			Amount json.Number
		}
		if err := json.Unmarshal(args, &approved); err != nil {
			return "", fmt.Errorf("read the refund: %w", err)
		}
		line := fmt.Sprintf("%s: %s EUR\n", approved.Order, approved.Amount)
		return "", os.WriteFile(filepath.Join(s.folder, sc.file), []byte(line), 0o600)
	}, client.OnPending(s.asked))
}

func (s *story) askQuestion(sc scene, where api.Submission) (api.Request, error) {
	q := sc.question
	q.Session, q.Initiator, q.Chat, q.ExpiresIn = where.Session, where.Initiator, where.Chat, where.ExpiresIn
	return s.agent.Ask(s.ctx, q, client.OnPending(s.asked))
}

func (s *story) propose(sc scene, where api.Submission) (api.Request, error) {
	r, err := s.agent.Propose(s.ctx, api.Proposal{
		Action: sc.tool, Args: []byte(sc.args), Session: where.Session, Initiator: where.Initiator, Chat: where.Chat, ExpiresIn: where.ExpiresIn,
	})
	if err != nil {
		return r, err
	}
	s.asked(r)
	r, err = s.agent.WaitOutcome(s.ctx, r.ID)
	if err != nil {
		return r, err
	}
	if r.Outcome != api.OutcomeSucceeded {
		return r, errors.New(r.Message)
	}
	return r, nil
}
