package card_test

import (
	"strings"
	"testing"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
)

func TestADiffsTabsAreDrawnAsIndentation(t *testing.T) {
	r := request(`{"file_path":"main.go","old_string":"\t\treturn a\tb\n","new_string":"        return a\tb\n⇥   x\n"}`)
	r.Tool = "Edit"
	for _, text := range []string{card.Render(approval.Card{}, r, people, now).Text, card.Describe(r.Wire(people), now, 0)} {
		for _, want := range []string{"-⇥   ⇥   return a⟨TAB⟩b\n", "+        return a⟨TAB⟩b", "+⟨U+21E5⟩   x"} {
			if !strings.Contains(text, want) {
				t.Errorf("%q is missing from:\n%s", want, text)
			}
		}
	}
}
