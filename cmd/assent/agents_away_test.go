//go:build linux

package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/hook/agenttest"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/test/check"
)

// phone is Ana's private chat with the gate's bot.
type phone struct {
	t        *testing.T
	ctx      context.Context
	telegram *telegramtest.Server
	ana      telegramtest.User
	chat     *telegramtest.Chat
	read     []int64 // the messages that next has returned
}

// guardByPhone is guard, with Ana in Telegram.
func guardByPhone(t *testing.T, agent, settings string, calls ...agenttest.Call) (*guardedAgent, *phone) {
	g := newGuardedAgent(t, agent, "telegram.token_file = 'telegram.token'\n"+settings, calls...)
	check.NoError(t, os.WriteFile(filepath.Join(g.home, "telegram.token"), []byte(g.telegram.Token()), 0o600))
	ctx, cancel := context.WithTimeout(t.Context(), agenttest.Patience)
	t.Cleanup(cancel)
	ana := g.telegram.NewUser(111, "Ana", "ana")
	p := &phone{t: t, ctx: ctx, telegram: g.telegram, ana: ana, chat: g.telegram.Private(ana)}
	t.Cleanup(func() {
		for _, message := range p.chat.Messages() {
			t.Log(message)
		}
	})
	g.start(agent)
	return g, p
}

// next waits for a message that Ana has not read, in whose text or buttons all these words are.
func (p *phone) next(words ...string) telegramtest.Message {
	p.t.Helper()
	message, err := p.chat.WaitMessage(p.ctx, func(m telegramtest.Message) bool {
		lacks := func(word string) bool { return !strings.Contains(render(m), word) }
		return m.FromBot() && !slices.Contains(p.read, m.ID) && !slices.ContainsFunc(words, lacks)
	})
	check.NoError(p.t, err)
	p.read = append(p.read, message.ID)
	return message
}

func (p *phone) say(text string, options ...telegramtest.SayOption) {
	p.t.Helper()
	check.NoError(p.t, p.telegram.WaitConfirmed(p.ctx, p.chat.Say(p.ana, text, options...).Update))
}

func (p *phone) reply(to telegramtest.Message, text string) {
	p.t.Helper()
	p.say(text, telegramtest.ReplyTo(to.ID))
}

func (p *phone) tap(card telegramtest.Message, label string) {
	p.t.Helper()
	pressed, err := p.telegram.Tap(p.ana, card, label)
	check.NoError(p.t, err)
	_, err = pressed.Wait(p.ctx)
	check.NoError(p.t, err)
}

// editCommand changes the command on a card, and approves the edited call.
func (p *phone) editCommand(from, to string) {
	p.t.Helper()
	p.reply(p.next(from, "Edit]"), "/edit command="+to)
	p.tap(p.next(to, "Ana edited", "Approve"), "Approve")
}

func (g *guardedAgent) wantHeard(phrases ...string) {
	g.t.Helper()
	for _, words := range phrases {
		if g.Model.Heard(words) == 0 {
			g.t.Errorf("the model was not told %q", words)
		}
	}
}

func TestARealAgentRunsAnEditAndTakesARepliedInstruction(t *testing.T) {
	const firstReply, secondReply = "Is that all?", "Then leave one more marker."
	eachAgent(t, []string{"claude", "codex", "gemini"}, func(t *testing.T, agent string) {
		replied := agenttest.Shell(agent, "touch replied.marker")
		replied.After = secondReply
		g, ana := guardByPhone(t, agent, "", agenttest.Shell(agent, "touch original.marker"), replied)
		args := agenttest.Unasked(agent)
		if agent == "codex" { // where only the launcher, with a ticket, takes a command out of Codex's sandbox
			args = workspaceWrite
		}
		ana.say("/away")
		finish := g.Start(args...)

		// No sandbox would let this write in the home folder.
		ana.editCommand("touch original.marker", "touch edited.marker ../user/outside")
		ana.reply(ana.next("has finished", "done", "Reply]"), firstReply)
		ana.reply(ana.next("has finished", "done", "Reply]"), secondReply)

		// Once she is back, a finished agent waits for nothing.
		card := ana.next("touch replied.marker", "Approve")
		ana.say("/here")
		ana.tap(card, "Approve")
		finish()
		if news := ana.next("has finished", "done"); len(news.Buttons) > 0 {
			t.Errorf("the last message is %v", news)
		}

		g.want("[edited.marker replied.marker]", g.requests(), ran(agent), "shop answered person", "shop answered person", ran(agent))
		if _, err := os.Stat(filepath.Join(g.Home, "outside")); err != nil {
			t.Errorf("the edited command was confined: %v", err)
		}
		g.wantHeard("Ana edited this call", "touch edited.marker", firstReply, secondReply)
	})
}

// A rule of the gate's asks about the first call, and the agent's prompt follows the edit. The others come only as prompts.
func TestARealAgentsOwnPromptOffersAnEditOnlyIfItWouldRun(t *testing.T) {
	const settings = "defaults.hook_effect = 'pass'\n[[rules]]\nname = 'ruled'\ncommand = ['touch ruled*']\neffect = 'ask'\n"
	eachAgent(t, []string{"claude", "codex"}, func(t *testing.T, agent string) {
		calls := []agenttest.Call{prompting(agent, "touch ruled.marker"), prompting(agent, "touch fixed.marker")}
		args := withPrompts(agent)
		if agent == "claude" {
			calls = append(calls, prompting(agent, "mkdir usual.marker"))
			args = append(args, "--settings", `{"permissions":{"ask":["Bash(touch:*)"]}}`)
		}
		g, ana := guardByPhone(t, agent, settings, calls...)
		finish := g.Start(args...)
		ana.editCommand("touch ruled.marker", "touch ruled-edited.marker")
		card := ana.next("touch fixed.marker", "Approve")
		if _, offered := card.Button("Edit"); offered {
			t.Error("the agent would not run an edit at this prompt, and was offered one")
		}
		ana.tap(card, "Approve")
		if agent == "codex" {
			finish()
			g.want("[fixed.marker ruled-edited.marker]", g.requests(), ran(agent), ran(agent))
			return
		}
		ana.editCommand("mkdir usual.marker", "mkdir usual-edited.marker")
		finish()
		g.want("[fixed.marker ruled-edited.marker usual-edited.marker]", g.requests(), ran(agent), ran(agent), ran(agent))
		g.wantHeard("mkdir usual-edited.marker")
	})
}

func TestARealAgentsQuestionsAndPlanAreAnsweredInTheChat(t *testing.T) {
	const questions = `{"questions": [
		{"question": "Which database?", "header": "Storage", "multiSelect": false,
			"options": [{"label": "SQLite", "description": "One file"}, {"label": "PostgreSQL", "description": "A server"}]},
		{"question": "Which checks?", "header": "CI", "multiSelect": true,
			"options": [{"label": "Lint", "description": ""}, {"label": "Fuzz", "description": ""}, {"label": "Race", "description": ""}]},
		{"question": "Which name?", "header": "Name", "multiSelect": false,
			"options": [{"label": "Shop", "description": ""}, {"label": "Store", "description": ""}]},
		{"question": "Which colour?", "header": "Theme", "multiSelect": false,
			"options": [{"label": "Red", "description": ""}, {"label": "Blue", "description": ""}]}]}`
	const allowWrite = "[[rules]]\nname = 'write'\ntool = ['Write']\neffect = 'allow'\n"
	const change = "Back up the data first."
	agenttest.Isolate(t, []string{"claude"}, func(t *testing.T) {
		g, ana := guardByPhone(t, "claude", allowWrite,
			agenttest.Call{Tool: "AskUserQuestion", Args: questions},
			agenttest.Call{Tool: "Write", Args: `{"file_path":"` + agenttest.PlanFile + `","content":"Drop the old tables."}`},
			agenttest.Call{Tool: "ExitPlanMode", Args: `{}`})
		g.Hosted()
		finish := g.Start("--permission-mode", "plan", "--settings", `{"permissions":{"disableAutoMode":"disable"}}`)

		ana.tap(ana.next("Which database?", "A server"), "PostgreSQL")
		checks := ana.next("Which checks?")
		for _, label := range []string{"Race", "Lint", "Done"} {
			ana.tap(checks, label)
		}
		ana.reply(ana.next("Which name?"), "Bazaar")
		ana.tap(ana.next("Which colour?"), "Skip")
		plan := ana.next("Drop the old tables.", "Change it")
		ana.tap(plan, "Change it")
		ana.reply(plan, change)
		finish()

		for _, answer := range []string{`Which database?\"=\"PostgreSQL`, `Which checks?\"=\"Lint, Race`, `Which name?\"=\"Bazaar`} {
			g.wantTold(0, answer)
		}
		g.wantNotTold(0, `Which colour?\"=`)
		g.wantHeardOnce("Ana skipped the question")
		g.wantTold(2, change)
		if requests := g.requests(); len(requests) != 6 || requests[0].Kind != api.KindQuestion || requests[5].Status != api.StatusDenied {
			t.Errorf("want four questions, a write and a plan that was sent back, got %+v", requests)
		}
	})
}

func TestARealAgentsFailureReachesTheChat(t *testing.T) {
	agenttest.Isolate(t, []string{"claude"}, func(t *testing.T) {
		unpaid := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusBadRequest)
			_, _ = io.WriteString(w, `{"type":"error","error":{"type":"invalid_request_error","message":"Your credit balance is too low."}}`)
		}))
		defer unpaid.Close()
		g, ana := guardByPhone(t, "claude", "")
		g.Env = append(g.Env, "ANTHROPIC_BASE_URL="+unpaid.URL)
		g.Start() // it exits with an error
		ana.next("has failed", "Credit balance is too low")
	})
}
