package card

import (
	"regexp"
	"strings"
	"sync"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/toolcall"
)

// BlockKind says how a Block is best drawn.
type BlockKind string

// The kinds of block.
const (
	BlockCommand BlockKind = "command"
	BlockDiff    BlockKind = "diff" // the first character of a line says what happens to it
	BlockText    BlockKind = "text"
)

// Block is a part of a request's arguments that takes a frame of its own. Invisible characters are
// spelt out in both texts; a page must still escape them as HTML.
type Block struct {
	Kind  BlockKind
	Label string // one line, such as "Command" or "Edit main.go"; it may hold the agent's text
	Text  string // empty for a file that is deleted
}

// Blocks is the whole of a request's arguments, as every surface shows them.
func Blocks(r api.Request) []Block {
	c := wireCall(r)
	blocks := make([]Block, len(c.blocks))
	for i, b := range c.blocks {
		var label Text
		c.label(&label, b, uncut)
		blocks[i] = Block{Kind: BlockText, Label: label.String(), Text: visible(b.text)}
		switch b.kind {
		case commandBlock:
			blocks[i].Kind = BlockCommand
		case diffBlock:
			blocks[i].Kind = BlockDiff
		}
	}
	return blocks
}

// Warnings says what Blocks does not show as it was sent: masked secrets and invisible characters.
func Warnings(r api.Request) []string {
	var t Text
	wireCall(r).notices(&t)
	return strings.FieldsFunc(t.String(), func(c rune) bool { return c == '\n' })
}

// requestBlocks reads the arguments by what the tool does with them. A proposal's mean whatever
// its action makes of them, so they are only listed.
func requestBlocks(r api.Request) []block {
	if r.Kind == api.KindStaged {
		return argumentBlocks(r.Args, "")
	}
	changes, rest, ok := toolcall.Changes(r.Tool, r.Args)
	patch := toolcall.IsPatch(r.Tool)
	switch {
	case !ok && patch:
		return argumentBlocks(r.Args, "")
	case !ok:
		return argumentBlocks(r.Args, toolcall.Read(r.Args).Command)
	}
	var blocks []block
	for _, change := range changes {
		if !patch && r.Masked > 0 {
			change.Diff = doubtMasked(change.Diff)
		}
		blocks = append(blocks, block{kind: diffBlock, verb: change.Verb, path: change.Path, text: strings.TrimSuffix(change.Diff, "\n")})
	}
	return append(blocks, argumentBlocks(rest, "")...)
}

// doubtMasked shows a line with a mask as replaced. The diff is made from masked texts, in which a
// changed secret would pass for an unchanged line.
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
	if b.kind != diffBlock {
		return shown
	}
	shown = strings.ReplaceAll(shown, tabMark, "⟨U+21E5⟩")
	return leadingTabs().ReplaceAllStringFunc(shown, func(start string) string {
		return strings.ReplaceAll(start, "⟨TAB⟩", tabMark+"   ")
	})
}

// label names a block.
func (c call) label(t *Text, b block, room int) {
	switch {
	case b.kind == commandBlock:
		t.Plain("Command")
	case b.kind == diffBlock:
		t.Plain(strings.ToUpper(b.verb[:1])+b.verb[1:]+" ").codeWithin(b.path, room)
	case b.kind == stringBlock:
		t.Plain("Argument ").codeWithin(b.path, room)
	case c.blocks[0].kind == fieldsBlock:
		t.Plain("Arguments")
	default:
		t.Plain("Other arguments")
	}
}

// caption is the line above a block.
func (c call) caption(t *Text, b block, room int) {
	if c.label(t.line(""), b, room); b.text != "" {
		t.Plain(":")
	}
}
