package slacktest_test

import (
	"testing"
	"time"

	"github.com/slack-go/slack"

	"github.com/assent/assent/internal/chat/slack/slacktest"
)

func denyModal() slack.ModalViewRequest {
	stop := slack.NewCheckboxGroupsBlockElement("boxes", slack.NewOptionBlockObject("stop", plain("Stop the agent"), nil))
	return slack.ModalViewRequest{
		Type: slack.VTModal, Title: plain("Deny"), Submit: plain("Send"), CallbackID: "deny", PrivateMetadata: "request-1",
		Blocks: slack.Blocks{BlockSet: []slack.Block{
			slack.NewInputBlock("reason", plain("Why?"), nil, slack.NewPlainTextInputBlockElement(nil, "text")),
			slack.NewInputBlock("more", plain("Also"), nil, stop).WithOptional(true),
		}},
	}
}

func (s *scene) openView(trigger string, view slack.ModalViewRequest) error {
	_, err := s.api.OpenView(trigger, view)
	return err
}

func TestATriggerWorksOnceWithinThreeSeconds(t *testing.T) {
	s := newScene(t)
	first, second := s.Command(ana, ops, "").TriggerID, s.Command(ana, ops, "").TriggerID
	must(t, s.openView(first, denyModal()))
	wantError(t, s.openView(first, denyModal()), "exchanged_trigger_id")
	s.clock.Advance(4 * time.Second)
	wantError(t, s.openView(second, denyModal()), "expired_trigger_id")
	equal(t, "views", len(s.Views(ana)), 1)
}

func TestAModalIsChecked(t *testing.T) {
	s := newScene(t)
	for want, spoil := range map[string]func(*slack.ModalViewRequest){
		"needs submit":             func(v *slack.ModalViewRequest) { v.Submit = nil },
		"json-pointer:/view/title": func(v *slack.ModalViewRequest) { v.Title = plain("Twenty-five characters...") },
	} {
		view := denyModal()
		spoil(&view)
		wantError(t, s.openView(s.Command(ana, ops, "").TriggerID, view), "invalid_arguments")
		s.wantViolation(want)
	}
}

func TestTheAckOfASubmissionDecidesWhatTheModalDoes(t *testing.T) {
	s := newScene(t)
	must(t, s.openView(s.Command(ana, ops, "").TriggerID, denyModal()))
	a := s.connect()
	submit := func(values slacktest.Values, ack ...any) slack.View {
		d := s.Submit(ana, s.Views(ana)[0], values)
		submission, envelope := a.interaction()
		must(t, a.Ack(envelope, ack...))
		d.AwaitAck(t)
		return submission.View
	}

	got := submit(slacktest.Values{"Why?": "no", "boxes": []string{"Stop the agent"}},
		slack.NewErrorsViewSubmissionResponse(map[string]string{"reason": "Say more"}))
	equal(t, "view", []string{got.CallbackID, got.PrivateMetadata}, []string{"deny", "request-1"})
	equal(t, "reason", got.State.Values["reason"]["text"].Value, "no")
	equal(t, "ticked", got.State.Values["more"]["boxes"].SelectedOptions[0].Value, "stop")
	equal(t, "errors", s.Views(ana)[0].Errors, map[string]string{"reason": "Say more"})

	reason := slacktest.Values{"reason": "too risky"}
	submit(reason, slack.NewErrorsViewSubmissionResponse(map[string]string{"text": "Say more"}))
	s.wantViolation("no input block")

	next := denyModal()
	next.Title = plain("Sure?")
	submit(reason, slack.NewUpdateViewSubmissionResponse(&next))
	equal(t, "title, closed", []any{s.Views(ana)[0].Title, s.Views(ana)[0].Closed}, []any{"Sure?", false})

	got = submit(reason)
	equal(t, "ticked", len(got.State.Values["more"]["boxes"].SelectedOptions), 0)
	equal(t, "closed", s.Views(ana)[0].Closed, true)
}
