package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
)

// story is the scripted agent. It reaches the gate as any agent does, through the client.
type story struct {
	ctx     context.Context
	cancel  context.CancelFunc
	agent   *client.Client
	ana     *client.Client // only to revoke grants
	group   *group
	folder  string
	expires time.Duration
	scenes  []scene
	playing sync.WaitGroup

	mu   sync.Mutex
	take take
}

// take is how the latest playing of a scene stands.
type take struct {
	number    int // 0 before the first
	scene     int
	requestID string
	refused   bool // somebody who may not decide has tapped
	over      bool
	failure   error
}

func newStory(ctx context.Context, agent, ana *client.Client, g *group, folder string, expires time.Duration) *story {
	ctx, cancel := context.WithCancel(ctx)
	return &story{ctx: ctx, cancel: cancel, agent: agent, ana: ana, group: g, folder: folder, expires: expires, scenes: scenes()}
}

// end stops the agent, and waits until it has gone.
func (s *story) end() {
	s.update(func(*take) { s.cancel() }) // under the lock, so that no take starts during the wait
	s.playing.Wait()
}

func (s *story) update(change func(*take)) take {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.take)
	return s.take
}

func (s *story) current() take { return s.update(func(*take) {}) }

// play starts a scene if the take numbered after is the latest and is over. So a double click, or a
// second tab, starts nothing twice.
func (s *story) play(scene, after int) {
	s.update(func(t *take) {
		if t.number != after || (after > 0 && !t.over) || s.ctx.Err() != nil {
			return
		}
		*t = take{number: after + 1, scene: scene}
		s.playing.Go(func() {
			failure := s.perform(s.scenes[scene], "take-"+strconv.Itoa(after+1))
			s.update(func(t *take) { t.over, t.failure = true, failure })
		})
	})
}

// perform has a session for each take, so that stopping one does not end the story.
func (s *story) perform(sc scene, session string) error {
	args, err := json.Marshal(sc.args)
	if err := errors.Join(err, restore(s.folder, sc)); err != nil {
		return err
	}
	if err := s.revokeGrants(sc.tool); err != nil {
		return err
	}
	s.group.chat.Say(s.group.members[ana], sc.wish)
	asked := func(r api.Request) { s.update(func(t *take) { t.requestID = r.ID }) }
	chat, expires := s.group.ref().String(), api.Duration(s.expires)
	if sc.file == "" {
		return s.propose(api.Proposal{Action: sc.tool, Args: args, Session: session, Initiator: ana, Chat: chat, ExpiresIn: expires}, asked)
	}
	call := api.Submission{Tool: sc.tool, Args: args, Cwd: s.folder, Session: session, Initiator: ana, Chat: chat, ExpiresIn: expires}
	r, err := s.agent.Guard(s.ctx, call, func(context.Context) (string, error) {
		return "", os.WriteFile(filepath.Join(s.folder, sc.file), []byte(sc.after), 0o600)
	}, client.OnPending(asked))
	asked(r)
	return err
}

// revokeGrants undoes an "Always" from an earlier take, which would answer this one unasked.
func (s *story) revokeGrants(tool string) error {
	grants, err := s.ana.Grants(s.ctx)
	if err != nil {
		return fmt.Errorf("list the grants of earlier steps: %w", err)
	}
	for _, grant := range grants {
		if grant.Tool != tool {
			continue
		}
		if _, err := s.ana.RevokeGrant(s.ctx, grant.ID); err != nil {
			return fmt.Errorf("revoke the grant of an earlier step: %w", err)
		}
	}
	return nil
}

func (s *story) propose(p api.Proposal, asked func(api.Request)) error {
	r, err := s.agent.Propose(s.ctx, p)
	if err != nil {
		return err
	}
	asked(r)
	r, err = s.agent.WaitOutcome(s.ctx, r.ID)
	if err != nil {
		return err
	}
	if r.Outcome != api.OutcomeSucceeded {
		return errors.New(r.Message)
	}
	return nil
}
