package card

import (
	"slices"
	"strconv"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy/toolcall"
	"github.com/assent/assent/internal/redact"
)

// call is what a request asks for: the part of it that only an edit changes.
type call struct {
	id, agent, tool                           string
	project, session, initiator, cwd, summary string
	kind                                      api.Kind
	origin                                    api.Origin
	sandbox                                   api.Sandbox
	files                                     []api.DiskFile
	facts                                     []api.Fact
	rules                                     ruling
	notes                                     []string
	args                                      []byte
	blocks                                    []block // the arguments, but for those in reasons
	reasons                                   []block
	masked                                    int
	shortened                                 []api.Shortened
	edits                                     []block
	editedBy                                  string
	turnEnded, hasLongChoice                  bool // of a question
	plan                                      bool
	planPartsAbove                            int // how many messages before the card quote its plan
}

func callOf(r *approval.Request) call { return wireCall(askedFor(r)) }

// askedFor is the part of the wire request that is the same in every state.
func askedFor(r *approval.Request) api.Request {
	wire := api.Request{
		ID: r.ID, Kind: r.Kind, Facts: r.Facts, Notes: r.Notes, Agent: r.Agent, Tool: r.Tool, Args: r.Args, Masked: r.Masked, Summary: r.Summary,
		Project: r.Project, Session: r.Session, Initiator: r.Initiator, Cwd: r.Cwd, Rules: r.SureRules(), UnsureRules: r.UnsureRules(),
		Origin: r.Origin, Sandbox: r.Hook.Sandbox, Files: r.FoundFiles(), Shortened: r.Shortened,
	}
	r.WireDetails(&wire)
	return wire
}

func wireCall(r api.Request) call {
	c := call{
		id: r.ID, agent: r.Agent, tool: r.Tool, kind: r.Kind, facts: r.Facts, notes: r.Notes,
		project: r.Project, session: r.Session, initiator: r.Initiator, cwd: r.Cwd, summary: r.Summary,
		origin: r.Origin, sandbox: sandboxOf(r), files: r.Files, rules: rulingOf(r), args: r.Args, masked: r.Masked, shortened: r.Shortened,
		edits: editBlocks(r), editedBy: r.EditedBy, turnEnded: r.TurnEnded, hasLongChoice: slices.ContainsFunc(r.Choices, isLongChoice),
	}
	c.blocks, c.reasons = requestBlocks(r)
	c.plan = r.IsPlan() && len(c.blocks) > 0 && c.blocks[0].kind == proseBlock
	return c
}

// sandboxOf is as much of what the hook said of its sandbox as bears on the request. Only a shell
// call can be confined, and nothing is to be said of one that was.
func sandboxOf(r api.Request) api.Sandbox {
	if r.Sandbox == (api.Sandbox{}) || Sandboxed(r) {
		return api.Sandbox{}
	}
	if toolcall.IsPatch(r.Tool) || !toolcall.Read(r.Args).Shell {
		return api.Sandbox{}
	}
	return r.Sandbox
}

// sandboxLine says where an approved command would run. A fault of the sandbox is among the gate's
// notes, if it is why the call asks.
func (c call) sandboxLine(t *Text) {
	switch {
	case c.sandbox.Leave:
		t.line("🔓 ").Bold("The agent asks to leave the sandbox.").Plain(" Approval lets this run outside it.")
	case c.sandbox.Ready:
		t.line("🔓 Approval lets this run outside the sandbox")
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

// why writes the first of the gate's notes on why it asks or denied.
func (c call) why(t *Text, most, room int) {
	for _, note := range c.notes[:min(len(c.notes), most)] {
		t.line("Why: ").codeWithin(note, room)
	}
}

// notices says what is not shown as it was sent.
func (c call) notices(t *Text) {
	for _, cut := range c.shortened {
		t.line("✂️ ").Bold("Shortened.").Plain(" Nobody was asked, so only the beginning of ").Code(cut.Arg).Plain(" was stored.")
		t.Plain(" The whole had " + count(cut.Bytes, "byte") + ", with SHA-256 ").Code(cut.SHA256)
	}
	if c.masked > 0 {
		t.line("🔑 " + count(c.masked, "secret") + " masked")
	}
	if n := c.invisibles(); n > 0 {
		t.line("⚠️ ").Bold(count(n, "invisible character")).Plain(", spelt out in ⟨ ⟩")
	}
}

func (c call) invisibles() int {
	texts := []string{c.tool, c.project, c.cwd, c.summary, c.origin.Branch, c.origin.Subagent}
	for _, b := range slices.Concat(c.blocks, c.reasons) {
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

// words lists what the agent says of its call: its summary, and a shell call's own reasons.
func (c call) words() []block {
	if c.summary == "" {
		return c.reasons
	}
	return append([]block{{kind: wordsBlock, text: c.summary}}, c.reasons...)
}

func count(n int, noun string) string { return strconv.Itoa(n) + " " + plural(n, noun) }

func plural(n int, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}
