package telegram_test

import (
	"strings"
	"testing"

	"github.com/assent/assent/api"
)

func TestTheListShowsEachExactGrantsCall(t *testing.T) {
	s := running(t)
	preamble := strings.Repeat("import os; ", 40)
	for _, ending := range []string{"left()", "right()"} {
		r := s.Submit(s.Agent, api.Submission{Tool: "python", Args: []byte(`{"code":"` + preamble + ending + `"}`), Project: "shop"})
		s.Decide(s.Ana, r.ID, api.ApproveAlways)
	}
	list := s.command(s.group, s.ana, "/grants", "Standing approvals")
	if !strings.Contains(list.Text, "left()") || !strings.Contains(list.Text, "right()") {
		t.Errorf("the list does not tell the grants apart:\n%s", list.Text)
	}
}
