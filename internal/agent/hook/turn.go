package hook

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/assent/assent/api"
)

// turnWait bounds how long trouble can delay an agent at a stage of its turn. It is least at the start,
// where someone is at the keyboard and nobody is sent a message.
func turnWait(stage api.HookStage) time.Duration {
	if stage == api.HookTurnStart {
		return 2 * time.Second
	}
	return 5 * time.Second
}

// maxTurnText, in characters, is far more than a chat shows, and far less than the gate accepts.
const maxTurnText = 32 << 10

// turnNews is what an agent's event says of its turn.
type turnNews struct {
	text string
	// skip says that the event is nothing to tell the gate.
	skip bool
}

// IsTurn reports whether a stage is about an agent's turn, and not about a call.
func IsTurn(stage api.HookStage) bool {
	return stage == api.HookTurnStart || stage == api.HookTurnEnd || stage == api.HookFailure || stage == api.HookWaiting
}

// replyWait is a finished agent's question to its owner, and the gate that holds it.
type replyWait struct {
	gate     Gate
	question api.Request
}

// followTurn tells the gate how the agent's turn stands. It returns the agent's next instruction if
// the turn has ended and its owner replies. Whatever fails, it returns nothing, and the agent goes its way.
func (h Hook) followTurn(ctx context.Context, p *payload, stage api.HookStage, limit deadline) (instruction string) {
	wait := h.tellTurnInTime(ctx, p, stage, limit)
	if wait == nil {
		return ""
	}
	ctx, stop := limit.watch(ctx, func() bool { return h.Agent.wasInterrupted != nil && h.Agent.wasInterrupted(p) })
	defer stop()
	r := awaitAnswer(ctx, wait.gate, wait.question, limit)
	if r.Status != api.StatusAnswered {
		return ""
	}
	return fmt.Sprintf("Your user, %s, is away from the keyboard, and has replied to your last message through Assent. "+
		"This is not an error. Take the reply as their next instruction:\n\n%s", r.DecidedBy, strings.Join(r.Answer, "\n"))
}

// tellTurnInTime is tellTurn, done aside so that neither a file nor the gate can make it outlast turnWait.
func (h Hook) tellTurnInTime(ctx context.Context, p *payload, stage api.HookStage, limit deadline) *replyWait {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	tooLate := h.Clock.At(h.Clock.Now().Add(turnWait(stage)))
	told := make(chan *replyWait, 1)
	go func() {
		var wait *replyWait
		defer func() {
			_ = recover() // its value could hold the agent's words
			told <- wait
		}()
		wait = h.tellTurn(ctx, p, stage, limit)
	}()
	select {
	case wait := <-told:
		return wait
	case <-tooLate:
		return nil
	}
}

// tellTurn sends the gate an event of a turn. It returns nil unless the agent is to wait for a reply.
func (h Hook) tellTurn(ctx context.Context, p *payload, stage api.HookStage, limit deadline) *replyWait {
	if isBySubagent(p) && stage != api.HookWaiting { // a subagent's turn is part of its agent's
		return nil
	}
	var noReply string
	if stage == api.HookTurnEnd { // which counts even if it is no news
		noReply = h.whyNoReply(p)
	}
	news := h.Agent.turn(p, stage)
	if news.skip {
		return nil
	}
	gate, err := h.Connect()
	if err != nil {
		return nil
	}
	event := h.sessionEvent(p, stage)
	event.Text, event.Headless = fit(news.text, maxTurnText), h.Agent.isHeadless(h, p)
	event.Call.ExpiresIn, event.NoReply = api.Duration(limit.expiresIn()), noReply
	reply, err := gate.Hook(ctx, event)
	if err != nil {
		return nil
	}
	if stage != api.HookTurnEnd || reply.Request == nil || !reply.Request.TurnEnded {
		return nil
	}
	return &replyWait{gate, *reply.Request}
}

func isBySubagent(p *payload) bool { return lenientField[string](p, "agent_id") != "" }

// formatInstruction writes the answer that has an agent go on after its turn. Each has its own word for that.
func formatInstruction(word, instruction string) string {
	if instruction == "" {
		return ""
	}
	return encode(struct {
		Decision string `json:"decision"`
		Reason   string `json:"reason"`
	}{word, instruction})
}
