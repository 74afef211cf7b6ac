package config

import (
	"strings"
	"testing"

	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

func TestMistakesInEscalationAndDefaultApproversNameTheirCause(t *testing.T) {
	const ask, toAna = "[[rules]]\neffect = 'ask'\n", "escalate_to = 'ana'\n"
	for text, want := range map[string]string{
		ask + "escalate_after = '5m'":                                        "line 3: rules.escalate_after is wrong: needs escalate_to beside it",
		ask + toAna:                                                          "line 3: rules.escalate_to is wrong: needs escalate_after beside it",
		ask + toAna + "escalate_after = 5":                                   "line 4: rules.escalate_after has a wrong value",
		ask + toAna + "escalate_after = '10m'":                               "line 4: rules.escalate_after is wrong: the request expires after 10m, so",
		ask + toAna + "escalate_after = '2h'\nexpires = '1h'":                "the request expires after 1h, so",
		"defaults.expires = '90s'\n" + ask + toAna + "escalate_after = '2m'": "the request expires after 1m30s, so",
		ask + "escalate_after = '5m'\nescalate_to = []":                      "line 4: rules.escalate_to is wrong: the list is empty",
		ask + "escalate_after = '5m'\nescalate_to = 'initiator'":             `"initiator" cannot stand here`,
		ask + "escalate_after = '5m'\nescalate_to = 'ana, ben'":              `"ana, ben" cannot stand here`,
		"[[rules]]\neffect = 'deny'\n" + toAna:                               `line 3: rules.escalate_to is wrong: only a rule with effect = "ask"`,
		ask + `when = 'now.getHours("Berlin") > 9'`:                          `line 3: rules.when is wrong: "Berlin" is not a time zone`,
		"[defaults]\napprovers = []":                                         "line 2: defaults.approvers is empty",
		"[defaults]\napprovers = ['initiator']":                              `line 2: defaults.approvers is wrong: "initiator" cannot stand here`,
		"[defaults]\napprovers = ['group:']":                                 `line 2: defaults.approvers is wrong: "group:" cannot stand here`,
	} {
		c, err := load(t, Home(t.TempDir()), text)
		if err == nil {
			_, err = c.Policy()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestDefaultApproversAndEscalationsReloadWithTheRules(t *testing.T) {
	const rule = "[[rules]]\nname = 'r'\neffect = 'ask'\nexpires = '1h'\nescalate_after = '30m'\n"
	started := check.Must(load(t, Home(t.TempDir()), rule+"escalate_to = 'ana'"))
	before := check.Must(started.Policy()).Outline()
	for document, want := range map[string]string{
		"defaults.approvers = 'group:ops'\n" + rule + "escalate_to = 'ana'": "defaults.approvers is now group:ops",
		rule + "escalate_to = 'ben'":                                        "changed r",
	} {
		next := check.Must(started.Reload([]byte(document)))
		check.DeepEqual(t, next.NeedRestart, nil)
		check.Equal(t, next.Policy.Outline().Changes(before), want)
		check.Equal(t, next.Policy.Outline().Digest() == before.Digest(), false)
	}
	reloaded := check.Must(started.Reload([]byte("defaults.approvers = 'group:ops'")))
	check.DeepEqual(t, reloaded.Policy.Judge(policy.Call{Tool: "x"}).Requirements[0].Approvers, []string{"group:ops"})
}
