package demo

import (
	"cmp"
	"context"
	"fmt"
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
	editable  bool
	told      string // the request's last message
	refused   bool   // somebody who may not decide has tapped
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
			r, failure := s.perform(s.scenes[scene], "take-"+strconv.Itoa(after+1))
			s.update(func(t *take) {
				t.over, t.requestID, t.told, t.failure = true, cmp.Or(r.ID, t.requestID), r.Message, failure
			})
		})
	})
}

// perform has a session for each take, so that stopping one does not end the story.
func (s *story) perform(sc scene, session string) (api.Request, error) {
	if err := restore(s.folder, sc); err != nil {
		return api.Request{}, err
	}
	if err := s.revokeGrants(sc.tool); err != nil {
		return api.Request{}, err
	}
	s.group.chat.Say(s.group.members[ana], sc.wish)
	return sc.ask(s, sc, api.Submission{Session: session, Initiator: ana, Chat: s.group.ref().String(), ExpiresIn: api.Duration(s.expires)})
}

// asked notes the request that the take waits for.
func (s *story) asked(r api.Request) {
	s.update(func(t *take) { t.requestID, t.editable = r.ID, r.Editable })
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
