package delivery_test

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

const lostProject = "🚫 This chat no longer covers this request's project, so this card is closed."

func (s *scene) askIn(chat int64, project, command string) *approval.Request {
	s.t.Helper()
	in := gatetest.Shell(command)
	in.Chat, in.Project = telegram.Place(chat, 0).String(), project
	defer synctest.Wait()
	return s.Submit(s.Host, in)
}

func (s *scene) limitAna(projects ...string) {
	s.Change("Ana", directory.PersonChange{Projects: projects})
}

func TestWhatWaitedForAChatIsNotSentOnceItsOwnerIsNarrowed(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		s.askIn(ana, "payroll", "sent")
		s.fail(errDown, always)
		s.askIn(ana, "payroll", "unsent")
		s.askIn(ana, "payroll", strings.Repeat("with a document; ", 500))
		planArgs := check.Must(json.Marshal(map[string]string{"plan": planOf(planSteps)}))
		plan := api.Submission{Tool: api.PlanTool, Args: planArgs, Initiator: "Ana", Project: "payroll"}
		check.Must(s.Gate.Hook(t.Context(), s.Host.Token, api.HookEvent{Stage: api.HookCall, Origin: api.Origin{Program: "claude"}, Call: plan}, ""))
		check.Must(s.Gate.Notify(t.Context(), s.Host.Token, api.Notice{Text: "news", Initiator: "Ana", Project: "payroll"}, ""))
		s.sweepAt(remindAt)

		s.limitAna("shop")
		s.setFault(nil)
		s.sweepAt(remindAt + 1)
		s.pass(90)
		s.sweepAt(expireAt, summaryAt, 2*3600)
		s.pass(5)
		arrived := s.arrived(always)
		check.Contains(t, arrived[0], "sent")
		check.Equal(t, len(arrived) > 1, true)
		for _, text := range arrived[1:] {
			check.Equal(t, text, lostProject)
		}
		s.expectEmptyOutbox()
	})
}

func TestACardClosesWhenItsChatIsNarrowedAndOpensWhenThatIsUndone(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		s.askIn(group, "payroll", "deploy")
		s.sweepAt(1)
		s.Bind(group, "shop")
		s.sweepAt(2)
		s.Bind(group)
		s.sweepAt(3)
		s.expect(always, "send@0 edit@2 edit@3")
		calls := s.calls(always)
		check.Equal(t, calls[1].message.Text, lostProject)
		check.Equal(t, len(calls[1].message.Buttons), 0)
		check.Equal(t, calls[2].offers("Approve"), true)
	})
}

func TestASummaryThatWaitedIsCountedAgainForANarrowedChat(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		s.askIn(ana, "payroll", "pay")
		s.askIn(ana, "shop", "deploy")
		s.fail(errDown, summaries)
		s.sweepAt(expireAt, summaryAt)
		check.Contains(t, s.calls(summaries)[0].message.Text, "2 requests expired")
		s.limitAna("shop")
		s.setFault(nil)
		s.pass(5)
		check.DeepEqual(t, s.arrived(summaries), []string{
			"📋 1 request expired unanswered and 0 ran, since Mar 4, 12:10 UTC\n\nExpired:\n⌛ host in shop asked to run deploy",
		})
	})
}
