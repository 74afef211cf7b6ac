package delivery_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

// planSteps make a plan of three messages, of which the second has step 100.
const planSteps = 200

func planOf(steps int) string {
	plan := "# Move the cart"
	for i := range steps {
		plan += fmt.Sprintf("\nStep %d: move one more table, and then check it", i+1)
	}
	return plan
}

// presentPlan is Claude Code asking Ana to approve a plan.
func presentPlan(w *gatetest.World, plan string) *approval.Request {
	w.TB.Helper()
	asked := api.Submission{Tool: api.PlanTool, Args: check.Must(json.Marshal(map[string]string{"plan": plan})), Initiator: "Ana"}
	event := api.HookEvent{Stage: api.HookCall, Origin: api.Origin{Program: "claude"}, Call: asked}
	return check.Must(w.Gate.Hook(w.TB.Context(), w.Host.Token, event, ""))
}

func (s *scene) presentPlan(steps int) *approval.Request {
	defer synctest.Wait()
	return presentPlan(s.World, planOf(steps))
}

func quoted(c call) bool { return c.message.IsQuote() }

func TestALongPlanComesSilentlyAndThenItsCardWithNoneBetween(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		s.askMany(ana, 4) // which use up the chat's burst
		s.pass(1)
		s.presentPlan(planSteps)
		s.pass(1)
		s.Submit(s.Agent, gatetest.Shell("ls")) // of an agent with fewer cards, whose turn it would be
		synctest.Wait()
		s.pass(10)
		sent := s.calls(func(c call) bool { return c.chat == ana })[4:]
		var order []bool
		for _, c := range sent {
			order = append(order, quoted(c))
		}
		check.DeepEqual(t, order, []bool{true, true, true, false, false})
		check.DeepEqual(t, strings.Fields(strings.Join(s.arrived(quoted), "\n")), strings.Fields(planOf(planSteps)))
		s.expectSounds(quoted, "silent silent silent")
		if card := sent[3]; !card.says("quoted above, in 3 messages") || !card.offers("Approve") || card.replyTo != sent[0].id {
			t.Errorf("the plan's card is %+v", card)
		}
	})
}

func TestAPlansCardWaitsForEveryPart(t *testing.T) {
	for name, failure := range map[string]error{"an outage": errDown, "a rate limit": &chat.Error{Kind: chat.RetryAfter, Wait: time.Second}} {
		t.Run(name, func(t *testing.T) {
			play(t, func(t *testing.T, s *scene) {
				s.fail(failure, func(c call) bool { return c.says("Step 100:") && c.at < 3*time.Second })
				s.presentPlan(planSteps)
				s.pass(10)
				check.Equal(t, len(s.arrived(quoted)), 3)
				s.expect(saying("Step 200:"), "send@3")
				s.expect(func(c call) bool { return !quoted(c) }, "send@3")
				s.expectSounds(always, "silent silent silent ring")
			})
		})
	}
}

func TestAPlanStartsAgainAfterARestart(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		s.fail(errDown, saying("Step 100:"))
		s.presentPlan(planSteps)
		s.expect(always, "send@0 send@0!")
		s.setFault(nil)
		s.restart()
		check.DeepEqual(t, strings.Fields(strings.Join(s.arrived(quoted)[1:], "\n")), strings.Fields(planOf(planSteps)))
		s.expectSounds(always, "silent silent silent silent ring")
	})
}

func TestAPlanWithAPartMissingCannotBeApprovedInItsChat(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		s.fail(&chat.Error{Kind: chat.Permanent, Why: "refused"}, saying("Step 100:"))
		r := s.presentPlan(planSteps)
		s.pass(40)
		s.expect(always, "send@0 send@0! send@0")
		card := s.calls(always)[2]
		if card.offers("Approve") || card.says("quoted above") {
			t.Errorf("the card is %+v", card)
		}
		_, err := s.Gate.Decide(t.Context(), gate.Ballot{
			RequestID: r.ID, Decision: api.ApproveOnce, Who: directory.Caller{Account: telegram.Account(ana), Surface: telegram.Name},
			Press: &gate.Press{Chat: telegram.Place(ana, 0), MessageID: card.id, IsCard: true, Kind: r.Kind},
		})
		check.Equal(t, approval.CodeOf(err), api.CodeNotOffered)
	})
}

func TestAPlanThatEndsMidwayGetsNoMorePartsAndNoCard(t *testing.T) {
	play(t, func(_ *testing.T, s *scene) {
		s.fail(errDown, saying("Step 100:"))
		r := s.presentPlan(planSteps)
		s.expect(always, "send@0 send@0!")
		s.setFault(nil)
		s.deny(r)
		s.pass(40)
		s.expect(always, "send@0 send@0!")
		s.expectNothingStale()
	})
}

func TestAShortPlanIsOnItsCardAndAHugeOneInAFile(t *testing.T) {
	for steps, want := range map[int]string{10: "send@0", 1000: "document@0 send@0"} {
		t.Run(fmt.Sprint(steps), func(t *testing.T) {
			play(t, func(_ *testing.T, s *scene) {
				s.presentPlan(steps)
				s.expect(always, want)
				s.expect(func(c call) bool { return c.offers("Approve") }, "send@0")
			})
		})
	}
}
