package card

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/policy/toolcall"
	"github.com/assent/assent/internal/redact"
)

// BlockKind says how a Block is best drawn.
type BlockKind string

// The kinds of block.
const (
	BlockCommand BlockKind = "command"
	BlockDiff    BlockKind = "diff" // the first character of a line says what happens to it
	BlockText    BlockKind = "text"
	BlockProse   BlockKind = "prose" // a question or a plan, which is read as text and not as code
	BlockWords   BlockKind = "words" // what the agent says of the call, which proves nothing
)

// Block is a part of a request's arguments that takes a frame of its own. Invisible characters are
// spelt out in both texts; a page must still escape them as HTML.
type Block struct {
	Kind  BlockKind
	Label string // one line, such as "Command" or "Edit main.go"; it may hold the agent's text
	Text  string // empty for a file that is deleted, or left empty
}

// Blocks is the whole of a request's arguments, as every surface shows them.
func Blocks(r api.Request) []Block {
	c := wireCall(r)
	all := slices.Concat(c.blocks, c.edits, c.reasons)
	blocks := make([]Block, len(all))
	for i, b := range all {
		var label Text
		c.label(&label, b, uncut)
		blocks[i] = Block{Kind: BlockText, Label: label.String(), Text: visible(b.text)}
		switch b.kind {
		case commandBlock:
			blocks[i].Kind = BlockCommand
		case diffBlock, editBlock:
			blocks[i].Kind = BlockDiff
		case proseBlock, choicesBlock:
			blocks[i].Kind = BlockProse
		case wordsBlock:
			blocks[i].Kind = BlockWords
		}
	}
	return blocks
}

// Warnings says what Blocks does not show: what the hook saw on the disk, where an approved command
// would run, masked secrets and invisible characters. Each is a safe line.
func Warnings(r api.Request) []string {
	const mostLines, mostNames, room = 20, 20, 1000 // so that no request can freeze a page
	c := wireCall(r)
	var t Text
	c.diskLines(&t, mostLines, mostNames, room)
	c.sandboxLine(&t)
	c.notices(&t)
	return strings.FieldsFunc(t.String(), func(c rune) bool { return c == '\n' })
}

// requestBlocks is what a request asks for, and apart from that, a shell call's reasons.
func requestBlocks(r api.Request) (blocks, reasons []block) {
	switch r.Kind {
	case api.KindStaged: // whose arguments mean whatever its action makes of them
		return argumentBlocks(r.Args, ""), nil
	case api.KindQuestion:
		return questionBlocks(r), nil
	case api.KindParked:
	}
	return callBlocks(r)
}

// callBlocks reads the arguments by what the tool does with them.
func callBlocks(r api.Request) (blocks, reasons []block) {
	if r.IsPlan() {
		if plan := planBlocks(r); plan != nil {
			return plan, nil
		}
	}
	changes, rest, ok := toolcall.Changes(r.Tool, r.Args)
	switch {
	case ok:
		return append(changeBlocks(r, changes), argumentBlocks(rest, "")...), nil
	case toolcall.IsPatch(r.Tool):
		return argumentBlocks(r.Args, ""), nil
	}
	command := toolcall.Read(r.Args).Command
	if command == "" || !isShellTool(r.Tool) {
		return argumentBlocks(r.Args, command), nil
	}
	arguments := members([]byte(r.Args), maxSpreadValues)
	var names []string
	for _, name := range []string{"description", "justification"} {
		text := stringMember(arguments, name)
		if text != "" {
			reasons = append(reasons, block{kind: wordsBlock, path: name, text: text})
			names = append(names, name)
		}
	}
	return argumentBlocks(r.Args, command, names...), reasons
}

// isShellTool reports whether a tool is known to do nothing but run its command. Another tool with
// a command may run it anywhere, and may act on a description.
func isShellTool(tool string) bool {
	return slices.Contains([]string{"Bash", "PowerShell", "Shell", "shell", "run_shell_command"}, tool)
}

// changeBlocks calls no write a creation, even if a patch does: only the hook can tell what is
// there, and it reports the files that exist.
func changeBlocks(r api.Request, changes []toolcall.Change) []block {
	targets := targetsOf(r)
	blocks := make([]block, len(changes))
	for i, change := range changes {
		if r.Masked > 0 && !toolcall.IsPatch(r.Tool) {
			change.Diff = doubtMasked(change.Diff)
		}
		b := block{kind: diffBlock, verb: change.Verb, path: change.Path, text: strings.TrimSuffix(change.Diff, "\n")}
		switch change.Verb {
		case toolcall.VerbWrite, toolcall.VerbCreate:
			b.verb, b.empties = toolcall.VerbWrite, b.text == ""
			replaced := targets.at(change.Path)
			if replaced.Exists {
				b.verb, b.loss = verbOverwrite, lossOf(replaced, "the file")
			}
		case toolcall.VerbMove:
			replaced := targets.at(change.MovedTo)
			if replaced.Exists {
				b.loss = lossOf(replaced, "the destination")
			}
		}
		blocks[i] = b
	}
	return blocks
}

// doubtMasked shows a line with an unnumbered mask as replaced. The diff is made from masked texts, and in
// a request stored at format 4 all masks look alike, so a changed secret would pass for an unchanged line.
func doubtMasked(diff string) string {
	unchanged := regexp.MustCompile(`(?m)^ (.*` + regexp.QuoteMeta(redact.Mask) + `.*\n(?:\\.*\n)?)`)
	return unchanged.ReplaceAllString(diff, "-${1}+${1}")
}

// tabMark stands for a tab that indents a line of a diff. Spaces alone would hide a change from
// tabs to spaces, and a real tab has no fixed width.
const tabMark = "⇥"

var leadingTabs = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[-+ ](⟨TAB⟩)+`) })

// draw escapes some of the block's text for a card or a terminal. A diff's leading tabs become
// indentation, so the mark itself is spelt out where the diff holds it.
func (b block) draw(text string) string {
	shown := visible(text)
	if b.kind != diffBlock && b.kind != editBlock {
		return shown
	}
	shown = strings.ReplaceAll(shown, tabMark, "⟨U+21E5⟩")
	return leadingTabs().ReplaceAllStringFunc(shown, func(start string) string {
		return strings.ReplaceAll(start, "⟨TAB⟩", tabMark+"   ")
	})
}

const wordsLabel = "💬 In the agent's own words"

// label names a block.
func (c call) label(t *Text, b block, room int) {
	switch {
	case b.kind == commandBlock:
		t.Plain("Command")
	case b.kind == diffBlock:
		t.Plain(strings.ToUpper(b.verb[:1])+b.verb[1:]+" ").codeWithin(b.path, room)
		if b.empties {
			t.Plain(" with no content")
		}
		if b.loss != "" {
			t.Plain(" (" + b.loss + ")")
		}
	case b.kind == proseBlock, b.kind == choicesBlock:
		t.Plain(b.path)
	case b.kind == editBlock:
		t.Plain("✏️ ").nameWithin(c.editedBy, nameRoom).Plain(" edited ").wordWithin(b.path, room)
	case b.kind == wordsBlock && b.path == "":
		t.Plain(wordsLabel)
	case b.kind == wordsBlock:
		t.Plain(wordsLabel + " (" + b.path + ")") // one of the gate's own names for an argument
	case b.kind == stringBlock:
		t.Plain("Argument ").codeWithin(b.path, room)
	case c.blocks[0].kind == fieldsBlock:
		t.Plain("Arguments")
	default:
		t.Plain("Other arguments")
	}
}

// caption starts a line with a block's label.
func (c call) caption(t *Text, b block, room int) {
	c.label(t.line(""), b, room)
	if b.text != "" {
		t.Plain(":")
	}
}
