//go:build linux

package main

import (
	"fmt"
	"io"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/hook/agenttest"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/test/check"
)

// Claude would drop the ninth reply in a row. A tool call starts the count again.
func TestARealClaudeIsOfferedNoReplyThatItWouldDrop(t *testing.T) {
	const beforeTheCall, inARow = 2, 8
	reply := func(number int) string { return fmt.Sprintf("Reply number %d.", number) }
	agenttest.Isolate(t, []string{"claude"}, func(t *testing.T) {
		call := agenttest.Shell("claude", "true")
		call.After = reply(beforeTheCall)
		g, ana := guardByPhone(t, "claude", "defaults.effect = 'allow'\n", call)
		ana.say("/away")
		finish := g.Start(agenttest.Unasked("claude")...)
		var replies []string
		for range beforeTheCall + inARow {
			replies = append(replies, reply(len(replies)+1))
			ana.reply(ana.next("has finished", "Reply]"), replies[len(replies)-1])
		}
		last := ana.next("has finished")
		if len(last.Buttons) > 0 {
			ana.reply(last, "One too many.")
			replies = append(replies, "One too many.")
		}
		finish()
		g.wantHeard(replies...)
		check.Contains(t, render(last), "done", "8 replies in a row", "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP")
	})
}

// Gemini does not end its hook at Escape. A tool call before it must make no difference.
func TestEscapeInARealGeminiEndsItsWaitForAReply(t *testing.T) {
	agenttest.Isolate(t, []string{"gemini"}, func(t *testing.T) {
		g, ana := guardByPhone(t, "gemini", "defaults.effect = 'allow'\n", agenttest.Shell("gemini", "true"))
		ana.say("/away")
		keyboard := g.StartAtTerminal(agenttest.Unasked("gemini")...)
		card := ana.next("has finished", "Reply]")
		_, err := io.WriteString(keyboard, "\x1b")
		check.NoError(t, err)
		_, err = ana.chat.WaitMessage(ana.ctx, func(m telegramtest.Message) bool { return m.ID == card.ID && len(m.Buttons) == 0 })
		check.NoError(t, err)
		check.Equal(t, g.requests()[1].Status, api.StatusCancelled)
	})
}
