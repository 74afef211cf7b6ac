package hook

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/assent/assent/api"
)

// turnWait bounds how long a gate in trouble can delay an agent at a stage of its turn.
const turnWait = 2 * time.Second

// maxTurnText, in characters, is far more than a chat shows, and far less than the gate accepts.
const maxTurnText = 32 << 10

// turnNews is what an agent's event says of its turn.
type turnNews struct {
	text string
	// skip says that the event is nothing to tell the gate.
	skip bool
}

// isTurn reports whether a stage is about an agent's turn, and not about a call.
func isTurn(stage api.HookStage) bool {
	return stage == api.HookTurnStart || stage == api.HookTurnEnd || stage == api.HookFailure || stage == api.HookWaiting
}

// followTurn tells the gate how the agent's turn stands. It returns the agent's next instruction if
// the turn has ended and its owner replies. Whatever fails, it returns nothing, and the agent goes its way.
func (h Hook) followTurn(ctx context.Context, p *payload, stage api.HookStage, limit deadline) (instruction string) {
	news := h.Agent.turn(p, stage)
	bySubagent := lenientField[string](p, "agent_id") != ""
	if news.skip || bySubagent && stage != api.HookWaiting { // a subagent's turn is part of its agent's
		return ""
	}
	gate, err := h.Connect()
	if err != nil {
		return ""
	}
	event := h.sessionEvent(p, stage)
	event.Text, event.Headless = fit(news.text, maxTurnText), h.Agent.isHeadless(h, p)
	event.Call.ExpiresIn = api.Duration(limit.expiresIn())
	reply, err := h.tellQuickly(ctx, gate, event)
	if err != nil {
		return ""
	}
	if stage != api.HookTurnEnd || reply.Request == nil || !reply.Request.TurnEnded {
		return ""
	}
	r := awaitAnswer(ctx, gate, *reply.Request, limit)
	if r.Status != api.StatusAnswered {
		return ""
	}
	return fmt.Sprintf("Your user, %s, is away from the keyboard, and has replied to your last message through Assent. "+
		"This is not an error. Take the reply as their next instruction:\n\n%s", r.DecidedBy, strings.Join(r.Answer, "\n"))
}

// tellQuickly sends an event, and gives up after turnWait. The client alone would take longer, since
// it lets a try that is under way finish.
func (h Hook) tellQuickly(ctx context.Context, gate Gate, event api.HookEvent) (api.HookReply, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type result struct {
		reply api.HookReply
		err   error
	}
	tooLate := h.Clock.At(h.Clock.Now().Add(turnWait))
	done := make(chan result, 1)
	go func() {
		reply, err := gate.Hook(ctx, event)
		done <- result{reply, err}
	}()
	select {
	case r := <-done:
		return r.reply, r.err
	case <-tooLate:
		return api.HookReply{}, errors.New("the gate did not answer in time")
	}
}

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
