package config

import (
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/test/check"
)

const callbackSection = "[callbacks.app]\nurl = 'https://app.example.com/assent?key=hunter2'\nsecret_file = 'app.secret'\n"

func TestACallbackLoadsHoweverItWasSaved(t *testing.T) {
	home := Home(t.TempDir())
	for _, text := range savedForms(t, callbackSection+"agent = ['support-*', 'bot']\nproject = 'shop'\ntimeout = '20m'\n") {
		c, err := load(t, home, text)
		check.NoError(t, err)
		check.DeepEqual(t, c.Callbacks, []Callback{{
			Receiver: approval.Receiver{Name: "app", Agents: []string{"support-*", "bot"}, Projects: []string{"shop"}},
			URL:      "https://app.example.com/assent?key=hunter2", SecretFile: home.Resolve("app.secret"), Timeout: 20 * time.Minute,
		}})
	}
}

func TestAMistakeInACallbackIsNamedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"[callbacks.app]": "line 1: callbacks.app needs url",
		"[callbacks.app]\nurl = 'http://x/hunter2'":          "line 1: callbacks.app needs secret_file",
		"[callbacks.app]\nurl = 'http://a:hunter2@x'":        "line 2: callbacks.app.url has a wrong value",
		"[callbacks.app]\nurl = 'x/hunter2'":                 "line 2: callbacks.app.url has a wrong value",
		"[callbacks.app]\nsecret_file = 'whsec_hunter2'":     "not the secret itself",
		"[callbacks]\nurl = 'http://x/hunter2'":              "start each one with [callbacks.NAME]",
		"[[callbacks]]\nurl = 'http://x/hunter2'":            "start each one with [callbacks.NAME]",
		"[callbacks.'my app']":                               "a name that no callback can have",
		callbackSection + "agents = ['bot']":                 "takes url, secret_file, agent, project, timeout",
		callbackSection + "agent = []":                       "line 4: callbacks.app.agent is empty",
		callbackSection + "agent = ''":                       "line 4: callbacks.app.agent is wrong",
		callbackSection + "project = ['shop', '{web,blog}']": "line 4: callbacks.app.project is wrong",
	} {
		_, err := load(t, Home(t.TempDir()), text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\ngot %v, want %q", text, err, want)
		}
	}
}

func TestAChangeOfACallbackNeedsARestart(t *testing.T) {
	c := check.Must(load(t, Home(t.TempDir()), callbackSection))
	reloaded := check.Must(c.Reload([]byte(callbackSection + "agent = 'bot'")))
	check.DeepEqual(t, reloaded.NeedRestart, []string{"callbacks"})
}
