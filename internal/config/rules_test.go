package config

import (
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

func TestRulesActionsAndChatLoadHoweverTheyWereSaved(t *testing.T) {
	home := Home(t.TempDir())
	want := Config{
		Home: home, Listen: "127.0.0.1:7420", Database: home.Resolve("assent.db"), PublicURL: "https://gate.example",
		Effect: policy.Deny, HookEffect: policy.Pass, StagedExpires: 2 * time.Hour, RepeatWindow: time.Minute,
		services: withTelegram("mode", "webhook", "secret_file", home.Resolve("hook.secret")),
		Rules: []policy.Rule{
			{Tool: []string{"Read"}, Path: []string{"./**"}, Access: []string{"read"}, Effect: policy.Allow},
			{
				Name: "push", Agent: []string{"a", "b"}, Project: []string{"shop"}, Command: []string{"git push *"}, When: "true",
				Effect: policy.Ask, Approvers: []string{"group:ops"}, Quorum: 2, ExcludeInitiator: true, Always: new(false), Expires: time.Minute,
			},
		},
		Actions: []Action{
			{Name: "call", URL: "http://127.0.0.1:1/a?b", SecretFile: home.Resolve("s"), Dir: string(home), Project: "shop"},
			{
				Name: "send", Description: "Send it", SchemaFile: home.Resolve("s.json"), Command: []string{home.Resolve("send"), "./x", ""},
				Timeout: time.Second, Dir: home.Resolve("work"), Env: []string{"SMTP_HOST"},
			},
		},
		Chat: Chat{Command: []string{"agent"}, Dir: home.Resolve("src"), Timeout: time.Hour, MaxTurns: 3, Env: []string{"HOME"}},
	}
	for _, text := range savedForms(t, `public_url = "https://gate.example/"
defaults = {effect = "deny", hook_effect = "pass", staged_expires = "2h", repeat_window = "1m"}
telegram = {mode = "webhook", secret_file = "hook.secret"}
chat = {command = "agent", dir = "src", timeout = "1h", max_turns = 3, env = "HOME"}
[[rules]]
tool = "Read"
path = "./**"
access = "read"
effect = "allow"
[actions.send]
description = "Send it"
schema_file = "s.json"
command = ["./send", "./x", ""]
timeout = "1s"
dir = "work"
env = ["SMTP_HOST"]
[[rules]]
name = "push"
agent = ["a", "b"]
project = "shop"
command = ["git push *"]
when = 'true'
effect = "ask"
approvers = "group:ops"
quorum = 2
exclude_initiator = true
always = false
expires = "1m"
[actions.call]
url = "http://127.0.0.1:1/a?b"
secret_file = "s"
project = "shop"
`) {
		if got, err := load(t, home, text); err != nil || !same(got, want) {
			t.Errorf("%q\ngave %+v, %v", text, got, err)
		}
	}
}

func TestMistakesInSectionsNameTheirOwnLine(t *testing.T) {
	const first = "[[rules]]\nname = 'a'\neffect = 'ask'\n[[rules]]\n"
	for text, want := range map[string]string{
		first + "effect = 'block'":                      `line 5: rules.effect has a wrong value; it takes "allow", "sandbox", "ask", "deny" or "pass"`,
		first + "tools = 'x'":                           "line 5: rules.tools is not a known key; [[rules]] takes name, tool,",
		first + "listen = ':1'":                         "line 5: rules.listen is not a known key; move listen to the top",
		first + "hook_effect = 'pass'":                  "move hook_effect under [defaults]",
		first + "tool = ['a', 1]":                       "line 5: rules.tool has a wrong value",
		first + "when = ' '":                            "line 5: rules.when has a wrong value",
		first + "[rules.when]":                          "line 5: rules.when has a wrong value",
		first + "tool = 'x'":                            "line 4: rules.effect is wrong: the rule has no effect",
		first + "effect = 'allow'\ntool = []":           "line 6: rules.tool is wrong: the list is empty",
		first + "effect = 'ask'\nname = 'a'":            "line 6: rules.name is wrong: another rule",
		first + "effect = 'ask'\n\nquorum = 2":          "line 7: rules.quorum is wrong: a quorum of 2 needs approvers",
		first + "when = 'args.'\neffect = 'ask'":        "line 5: rules.when is wrong",
		"\nrules = [{effect = 'ask', quorum = 2}]":      "line 2: rules.quorum is wrong",
		"[rules]\neffect = 'ask'":                       "line 1: rules is a list of sections; start each rule with [[rules]]",
		"rules = ['a']":                                 "line 1: rules is a list of sections",
		"[[rule]]":                                      "[[rules]], [actions.NAME]",
		"defaults.effect = 'pass'":                      `it takes "allow", "sandbox", "ask" or "deny"`,
		"[[actions]]":                                   "line 1: actions is not an action",
		"[actions]\ncommand = ['x']":                    "line 2: actions.command is not an action",
		"[actions.'a b']":                               "line 1: actions.a b has a name that no tool can have",
		"[actions.create_task]":                         "built-in",
		"\n[actions.a]":                                 "line 2: actions.a does nothing",
		"[actions.a]\ncommand = 'x'\nurl = 'http://x'":  "line 3: actions.a.url stands beside a command",
		"[actions.a]\nurl = 'http://x'":                 "line 2: actions.a.url needs secret_file",
		"[actions.a]\nurl = 'http://u:hunter2@x'":       "line 2: actions.a.url has a wrong value",
		"[actions.a]\nsecret_file = 'whsec_hunter2'":    "not the secret itself",
		"[actions.a]\ncommand = 'x'\nsecret_file = 's'": "line 3: actions.a.secret_file means nothing",
		"[actions.a]\ncommand = 'send --draft'":         "line 2: actions.a.command has a wrong value; it takes a list",
		"[actions.a]\ncommand = []":                     "line 2: actions.a.command has a wrong value",
		"[chat]\nenv = ['A=hunter2']":                   "line 2: chat.env has a wrong value",
		"[chat]\nenv = ['ASSENT_TELEGRAM_TOKEN']":       "never passed on",
		"[chat]\ndir = 'x'":                             "line 1: chat needs a command",
		"[telegram]\nmode = 'relay'":                    "line 2: telegram.mode needs telegram.secret_file",
		"[telegram]\nmode = 'webhook'":                  "line 2: telegram.mode needs public_url",
	} {
		c, err := load(t, Home(t.TempDir()), text)
		if err == nil {
			_, err = c.Policy()
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestTheGatesFilesAreProtectedOutsideTheHome(t *testing.T) {
	dir := filepath.ToSlash(t.TempDir())
	c, err := load(t, Home(t.TempDir()), strings.ReplaceAll(`database = 'DIR/db'
defaults.effect = 'allow'
telegram = {token_file = 'DIR/bot', secret_file = 'DIR/relay'}
callbacks.c = {url = 'http://127.0.0.1:1', secret_file = 'DIR/calling'}
actions.a = {url = 'http://127.0.0.1:1', secret_file = 'DIR/signing'}`, "DIR", dir))
	check.NoError(t, err)
	rules, err := c.Policy()
	check.NoError(t, err)
	var allowed []string
	for _, name := range []string{"db", "db-wal", "bot", "relay", "signing", "calling", "other"} {
		if rules.Judge(policy.Call{Tool: "Read", Args: fmt.Appendf(nil, `{"file_path":%q}`, dir+"/"+name)}).Effect != policy.Deny {
			allowed = append(allowed, name)
		}
	}
	if !reflect.DeepEqual(allowed, []string{"other"}) {
		t.Errorf("an agent may read %v", allowed)
	}
}
