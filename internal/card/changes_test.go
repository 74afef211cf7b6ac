package card_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/test/check"
)

func patch(body ...string) string {
	args, _ := json.Marshal(map[string]string{"command": lines(body...)})
	return string(args)
}

func TestChangesToFiles(t *testing.T) {
	for name, c := range map[string]struct{ tool, args, want, headline string }{
		"a write": {"Write", `{"file_path":"a.txt","content":"one\ntwo\n"}`, "Write `a.txt`:\n«+one\n+two»", "write a.txt …"},
		"an edit, and what else it holds": {"Edit", `{"file_path":"a","old_string":"x\ny\n","new_string":"x\nz\n","replace_all":true}`,
			"Edit `a`:\n«@@ -1,2 +1,2 @@\n x\n-y\n+z»\nOther arguments:\n«replace_all: true»", "edit a …"},
		"a patch": {"apply_patch", patch("*** Begin Patch", "*** Delete File: a", "*** Update File: b", "*** Move to: c", "-x", "*** End Patch"),
			"Delete `a`\nMove `b`:\n«rename to c\n-x»", "delete a …"},
		"a patch that cannot be read": {"apply_patch", patch("ls", "rm x"), "Argument `command`:\n«ls\nrm x»", `command: "ls\nrm x"`},
	} {
		t.Run(name, func(t *testing.T) {
			r := request(c.args)
			r.Tool = c.tool
			check.DeepEqual(t, middle(r), c.want)
			headline, _ := card.Headline(r.Wire(people), 40)
			check.DeepEqual(t, headline, c.headline)
		})
	}
}

func TestAChangedSecretNeverPassesForAnUnchangedLine(t *testing.T) {
	args, masked, err := redact.JSON([]byte(`{"file_path":"a","old_string":"a\nTOKEN=q8Zr2LmX9vB4nK7w","new_string":"b\nTOKEN=w7Kn4Bv9XmL2rZ8q"}`))
	check.NoError(t, err)
	const end = "\\ No newline at end of file"
	wire := api.Request{Tool: "Edit", Args: args, Masked: masked}
	check.DeepEqual(t, card.Blocks(wire)[0].Text, lines("@@ -1,2 +1,2 @@", "-a", "-TOKEN=[masked]", end, "+b", "+TOKEN=[masked-2]", end))
	check.DeepEqual(t, lines(card.Warnings(wire)...), "🔑 2 secrets masked")
}

func TestBlocks(t *testing.T) {
	got := slices.Concat(
		card.Blocks(api.Request{Tool: "Bash", Args: []byte(`{"command":"ls\u001b","n":1,"in":"a\nb"}`)}),
		card.Blocks(api.Request{Tool: "Write", Args: []byte(`{"file_path":"a\nb","content":"<p>\n"}`)}))
	want := []card.Block{
		{Kind: card.BlockCommand, Label: "Command", Text: "ls⟨U+001B⟩"},
		{Kind: card.BlockText, Label: "Other arguments", Text: "n: 1"},
		{Kind: card.BlockText, Label: "Argument in", Text: "a\nb"},
		{Kind: card.BlockDiff, Label: "Write a⟨LF⟩b", Text: "+<p>"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

// sides reads back the two texts that a diff compares.
func sides(diff string) (before, after string) {
	var sign byte
	for line := range strings.Lines(diff + "\n") {
		apply := func(text string) string { return text + line[1:] }
		if line[0] == '\\' {
			apply = func(text string) string { return strings.TrimSuffix(text, "\n") }
		} else {
			sign = line[0]
		}
		if sign == ' ' || sign == '-' {
			before = apply(before)
		}
		if sign == ' ' || sign == '+' {
			after = apply(after)
		}
	}
	return before, after
}

func TestAnyEditReadsBackAndFakesNoLine(t *testing.T) {
	onCards := 0
	for seed := range seeds / 2 {
		s := anySample.Example(seed)
		texts := rapid.SliceOfN(anyText(600), 4, 4).Example(seed)
		s.args = map[string]any{"file_path": "f" + texts[0], "old_string": texts[1] + texts[2], "new_string": texts[1] + texts[3]}
		s.mask(t)
		r := s.request
		r.Tool, r.Kind = "Edit", api.KindParked
		checkStates(t, s, seed, 14)

		text := card.Describe(r.Wire(s.dir), now, 0)
		views := [][]frame{sheetFrames(text)}
		if !card.NeedsDocument(r) {
			views = append(views, cardFrames(card.Render(approval.Card{}, r, s.dir, now)))
			onCards++
		}
		for _, frames := range views {
			before, after := sides(unescape(frames[0].text))
			path := strings.TrimSuffix(strings.TrimPrefix(unescape(frames[0].caption), "Edit "), ":")
			if shown := map[string]any{"file_path": path, "old_string": before, "new_string": after}; !reflect.DeepEqual(shown, decode(t, string(r.Args))) {
				t.Errorf("%s reads back as %q", r.Args, shown)
			}
		}
		if strings.Contains(text, "\n✅") || strings.Contains(text, "\nArguments:") {
			t.Errorf("a line of the diff passes for the gate's in:\n%s", text)
		}
		if t.Failed() {
			t.Fatalf("with seed %d", seed)
		}
	}
	if onCards < seeds/10 {
		t.Errorf("only %d edits fit on a card", onCards)
	}
}
