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
	staged                                    bool
	facts                                     []api.Fact
	rules, notes                              []string
	blocks                                    []block
	masked                                    int
}

func callOf(r *approval.Request) call {
	return wireCall(api.Request{
		ID: r.ID, Kind: r.Kind, Facts: r.Facts, Notes: r.Notes, Agent: r.Agent, Tool: r.Tool, Args: r.Args, Masked: r.Masked, Summary: r.Summary,
		Project: r.Project, Session: r.Session, Initiator: r.Initiator, Cwd: r.Cwd, Rules: r.Rules(),
	})
}

func wireCall(r api.Request) call {
	return call{
		id: r.ID, agent: r.Agent, tool: r.Tool, staged: r.Kind == api.KindStaged, facts: r.Facts, notes: r.Notes,
		project: r.Project, session: r.Session, initiator: r.Initiator, cwd: r.Cwd, summary: r.Summary,
		rules: r.Rules, blocks: requestBlocks(r), masked: r.Masked,
	}
}

// findings writes what the gate looked up for a proposal.
func (c call) findings(t *Text) {
	for _, fact := range c.facts {
		if t.line("🔎 "); inert(strings.ReplaceAll(fact.Label, " ", "")) {
			t.Plain(fact.Label)
		} else {
			t.Code(fact.Label)
		}
		t.Plain(": ").Code(fact.Value)
	}
}

// reasons writes the first of the gate's notes on why it asks or denied.
func (c call) reasons(t *Text, most, room int) {
	for _, note := range c.notes[:min(len(c.notes), most)] {
		t.line("Why: ").codeWithin(note, room)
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
	for _, fact := range c.facts {
		texts = append(texts, fact.Value)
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
