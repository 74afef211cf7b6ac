package card

import (
	"strconv"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/redact"
)

// call is what a request asks for: the part of it that never changes.
type call struct {
	id, agent, tool                           string
	project, session, initiator, cwd, summary string
	rules                                     []string
	blocks                                    []block
	masked                                    int
}

func callOf(r *approval.Request) call {
	return wireCall(api.Request{
		ID: r.ID, Agent: r.Agent, Tool: r.Tool, Args: r.Args, Masked: r.Masked, Summary: r.Summary,
		Project: r.Project, Session: r.Session, Initiator: r.Initiator, Cwd: r.Cwd, Rules: r.Rules(),
	})
}

func wireCall(r api.Request) call {
	return call{
		id: r.ID, agent: r.Agent, tool: r.Tool,
		project: r.Project, session: r.Session, initiator: r.Initiator, cwd: r.Cwd, summary: r.Summary,
		rules: r.Rules, blocks: argumentBlocks(r.Args), masked: r.Masked,
	}
}

// caption starts the line above a block. Only a command goes without one.
func (c call) caption(t *Text, b block, room int) {
	switch {
	case b.kind == stringBlock:
		t.line("Argument ").codeWithin(b.path, room).Plain(":")
	case b.kind == fieldsBlock && c.blocks[0].kind == commandBlock:
		t.line("Other arguments:")
	case b.kind == fieldsBlock:
		t.line("Arguments:")
	}
}

// notices says what is not shown as it was sent.
func (c call) notices(t *Text) {
	if c.masked > 0 {
		t.line("🔑 " + count(c.masked, "secret") + " masked")
	}
	if n := c.invisibles(); n > 0 {
		t.line("⚠️ ").Bold(count(n, "invisible character")).Plain(", spelt out in ⟨ ⟩")
	}
}

func (c call) invisibles() int {
	texts := []string{c.tool, c.project, c.cwd, c.summary}
	for _, b := range c.blocks {
		texts = append(texts, b.path, b.text)
	}
	total := 0
	for _, text := range texts {
		_, n := redact.Visible(text)
		total += n
	}
	return total
}

func (c call) ruleList() string { return strings.Join(c.rules, ", ") }

const summaryCaption = "💬 In the agent's own words:"

func count(n int, noun string) string { return strconv.Itoa(n) + " " + plural(n, noun) }

func plural(n int, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}
