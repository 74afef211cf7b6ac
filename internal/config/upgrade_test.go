package config

import (
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

func TestAnOldCopyGivesWayToTheBuiltInRules(t *testing.T) {
	edited := strings.Replace(copiedStarter, `"docker push *"]`, `"docker push *", "hg push *"]`, 1)
	edited = strings.Replace(edited, `name = "web"`, "name = \"web\"\n# ask Ben about this", 1)
	for _, text := range savedForms(t, "listen = '127.0.0.1:1'\n"+edited+"\n# mine\n[[rules]]\nname = 'deploy'\neffect = 'deny'\n") {
		old, err := load(t, Home(t.TempDir()), text)
		check.NoError(t, err)
		if unchanged, edited := old.CopiedStarter(); len(unchanged) != 11 || !slices.Equal(edited, []string{"push"}) {
			t.Fatalf("found %q, and edited %q", unchanged, edited)
		}
		c, err := old.WithoutCopiedStarter()
		check.NoError(t, err)
		var names []string
		for _, rule := range c.AllRules() {
			names = append(names, rule.Name)
		}
		document := string(c.Document())
		_, err = c.Policy()
		if err != nil || len(c.Rules) != 2 || !slices.Contains(names, "starter:push") || c.HookEffect != policy.Sandbox || c.Listen != old.Listen ||
			!strings.Contains(document, "# ask Ben") || !strings.Contains(document, "# mine") || strings.Contains(document, "worth a tap") {
			t.Errorf("got %v and %q:\n%s", err, names, document)
		}
		if _, err := c.WithoutCopiedStarter(); err == nil {
			t.Error("it was upgraded twice")
		}
	}
}

func TestStarterRulesCanBeSkippedByName(t *testing.T) {
	c, err := load(t, Home(t.TempDir()), "[starter]\nenabled = true\nskip = 'web'")
	check.NoError(t, err)
	if len(c.AllRules()) != len(starterRules())-1 || slices.ContainsFunc(c.AllRules(), named("web")) {
		t.Errorf("got %d rules", len(c.AllRules()))
	}
	c, err = load(t, Home(t.TempDir()), "[starter]\nenabled = true\nskip = ['webb']")
	check.NoError(t, err)
	if _, err := c.Policy(); err == nil || !strings.Contains(err.Error(), `line 3: starter.skip has "webb"`) {
		t.Errorf("got %v", err)
	}
}
