package bot

import (
	"context"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

const (
	maxAnswers    = 256
	answerWorkers = 8
)

// What a person is told of a press.
const (
	answerDecided          = "Decision recorded"
	answerVoted            = "Vote recorded; more approvals are needed"
	answerStranger         = "Not authorized"
	answerNotYours         = "Not your confirmation"
	answerNotYourQuestion  = "Not your question"
	answerAuditor          = "You are an auditor, and an auditor only reads"
	answerEnded            = "Already decided or expired"
	answerInvalid          = "Invalid action"
	answerCallerAway       = "Agent disconnected; tap again shortly"
	answerWrongChat        = "Expired or not allowed"
	answerLate             = "That tap arrived too late; tap again"
	answerStopped          = "Denied, and its session is stopped; /status shows how to let it go on"
	answerStoppedInProject = "Denied, and its session is stopped in this project; /status shows how to let it go on"
	answerNoDialog         = "The dialog did not open, so nothing was decided; press again"
	answerSwitched         = "Session switched"
	answerRevoked          = "Grant revoked"
	answerGrantIsGone      = "Already revoked or expired"

	answerSent        = "Answer sent"
	answerInstructed  = "Sent as its next instruction"
	answerSkipped     = "Question skipped"
	answerLetStop     = "It stops here"
	answerTicked      = "Ticked; press Done when you have ticked all that apply"
	answerUnticked    = "Tick removed"
	answerNoTicks     = "Tick at least one choice, then press Done"
	answerHowToAnswer = "Send your words as a reply to this card: hold or right-click the card, choose Reply, and type."

	answerPlanReturned = "The agent gets your comment, and the plan is not approved"
	answerHowToChange  = "Say what to change in a reply to this card: hold or right-click the card, choose Reply, and type."

	answerHowToEdit   = "Reply to the message below with your edit"
	answerEdited      = "Edited, but not yet approved: that takes a tap on its new card"
	answerEditedSince = "It was edited; use the newer card"
	answerNoInputs    = "No argument of this call fits a dialog. Edit it in the inbox, or deny it and say what to change"
	answerClosed      = "Closed"

	answerAgentStopped          = "Session stopped: every call in it is denied; /status shows how to let it go on"
	answerAgentStoppedInProject = "Session stopped: every call of it in this project is denied; /status shows how to let it go on"
	answerAgentIsGone           = "That session has ended, or is not shown here"
)

// isAlert reports whether words must stay on the screen until they are dismissed.
func isAlert(words string) bool {
	return words == answerStranger || words == answerHowToAnswer || words == answerHowToChange
}

// refusalWords words a refusal with nothing of the request in it, since any chat may hear it.
func (e event) refusalWords(code api.Code) string {
	switch code {
	case approval.CodeNotEnrolled:
		return answerStranger
	case api.CodeNotYours, api.CodeForbidden:
		return e.notYours(answerNotYours)
	case api.CodeEnded, api.CodeNotFound:
		return answerEnded
	case api.CodeCallerAway:
		return answerCallerAway
	case approval.CodeWrongChat:
		return answerWrongChat
	case approval.CodeLate:
		return answerLate
	case api.CodePaused:
		return e.whatIsPaused() + " is paused; send /resume, then tap again"
	case api.CodeEdited:
		return answerEditedSince
	}
	return answerInvalid
}

// notYours returns the words for someone who may not decide, unless the reason is their role.
func (e event) notYours(words string) string {
	if e.person.OnlyReads() {
		return answerAuditor
	}
	return words
}

// whatIsPaused starts a sentence about a refusal with api.CodePaused.
func (e event) whatIsPaused() string {
	if e.dir.Pause.On() {
		return "The gate"
	}
	return "This project"
}

// answer is a call that only one person sees the result of, so it spends no chat's budget.
type answer func(context.Context) error

// queueAnswer never waits. When too many do, those that only turn someone away are dropped first.
func (b *bot) queueAnswer(turnsAway bool, call answer) {
	if turnsAway && len(b.answers) > maxAnswers/2 {
		return
	}
	select {
	case b.answers <- call:
	default:
	}
}

// sendAnswers tries each once: a press can be answered only for a while, and the card tells the rest.
func (b *bot) sendAnswers(ctx context.Context) {
	for {
		select {
		case call := <-b.answers:
			if err := call(ctx); err != nil {
				b.log.DebugContext(ctx, "cannot answer a tap", "error", err)
			}
		case <-ctx.Done():
			return
		}
	}
}
