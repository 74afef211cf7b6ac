package config

import (
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

func TestTheStarterKeepsEveryLineAndValue(t *testing.T) {
	for original, want := range map[string]policy.Effect{
		"":                                      policy.Sandbox,
		"# mine\n[inbox]\nqueue = true\n":       policy.Sandbox,
		"[defaults] # mine\nexpires = '1h'\n":   policy.Sandbox,
		"# mine\ndefaults.effect = 'ask'\n":     policy.Sandbox,
		"[defaults]\nhook_effect = 'deny'\n":    policy.Deny,
		"defaults = {effect = 'deny'} # mine\n": "",
	} {
		for _, text := range savedForms(t, original) {
			c, err := load(t, Home(t.TempDir()), text)
			check.NoError(t, err)
			merged, err := c.WithStarter()
			if err != nil {
				t.Fatalf("%q gave %v", text, err)
			}
			if _, err := merged.Policy(); err != nil || len(merged.AllRules()) == 0 || merged.HookEffect != want ||
				merged.Expires != c.Expires || merged.Queue != c.Queue || c.Effect != "" && merged.Effect != c.Effect {
				t.Errorf("%q gave %v:\n%s", text, err, merged.Document())
			}
			for line := range strings.Lines(string(c.Document())) {
				if !strings.Contains(string(merged.Document()), line) {
					t.Errorf("%q lost %q", text, line)
				}
			}
		}
	}
}

func TestTheStarterRefusesWhatItCannotMerge(t *testing.T) {
	for _, text := range []string{"[[rules]]\neffect = 'deny'", "starter.enabled = true", "defaults = {expires = '1h'}"} {
		c, err := load(t, Home(t.TempDir()), text)
		check.NoError(t, err)
		if _, err := c.WithStarter(); err == nil || !strings.Contains(err.Error(), "--print") {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestReload(t *testing.T) {
	home := Home(t.TempDir())
	running, err := load(t, home, "database = '/srv/old.db'\ndefaults.expires = '1h'")
	check.NoError(t, err)
	next, err := running.Reload([]byte("[defaults]\nexpires = '1h'\neffect = 'allow'\n[actions.a]\ncommand = 'a'\n[[rules]]\ntool = 'x'\neffect = 'deny'"))
	if err != nil || next.Rules != 1 || !slices.Equal(next.NeedRestart, []string{"database", "actions"}) {
		t.Fatalf("got %+v, %v", next, err)
	}
	for file, want := range map[string]policy.Effect{"/srv/old.db": policy.Deny, "/srv/other": policy.Allow} {
		if got := next.Policy.Judge(policy.Call{Tool: "Read", Args: []byte(`{"file_path":"` + file + `"}`)}); got.Effect != want {
			t.Errorf("reading %s gives %s", file, got.Effect)
		}
	}
}
