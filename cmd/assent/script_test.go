//go:build unix

package main

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/testenv"
)

// patience bounds each wait for an event. Only a failing script uses it up.
const patience = time.Minute

type commands = map[string]func(ts *testscript.TestScript, neg bool, args []string)

// suite stops the PostgreSQL server, if a script started it.
type suite struct{ *testing.M }

func (s suite) Run() int { return storetest.Main(s.M) }

func TestMain(m *testing.M) {
	testscript.Main(suite{m}, map[string]func(){"task-agent": taskAgent, "assent": main})
}

// TestScripts runs testdata/*.txtar against the real main. Each script has a Telegram emulator,
// and a home whose assent.toml names that emulator and a free port:
//
//	$ASSENT_HOME  the home
//	$URL          where its gate listens
//	$BOT_TOKEN    the emulator's token; the gate is not given it until a script says so
//
// The script_*_test.go files describe the commands that scripts have beside testscript's own.
func TestScripts(t *testing.T) {
	// Under nohup, or in a shell's background, the scripts' processes would inherit an ignored signal.
	// One that this process catches reaches them as usual.
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: setUp, Cmds: allCommands(), RequireExplicitExec: true})
}

func allCommands() commands {
	all := commands{}
	for _, some := range []commands{homeCommands(), processCommands(), telegramCommands(), slackCommands(), networkCommands(), diskCommands(), operationsCommands()} {
		maps.Copy(all, some)
	}
	return all
}

// world is what one script's commands share.
type world struct {
	tb        testing.TB
	processes map[string]*process
	telegram  *telegramtest.Server
	messages  map[string]telegramtest.Message
	slack     *workspace // nil until a script asks for one
}

func worldOf(ts *testscript.TestScript) *world { return ts.Value("world").(*world) }

func setUp(env *testscript.Env) error {
	address, err := testenv.FreeAddress()
	if err != nil {
		return err
	}
	telegram, err := telegramtest.Start(telegramtest.Options{NoRateLimits: true, WebhookTo: "http://" + address})
	if err != nil {
		return err
	}
	env.Defer(telegram.Close)
	env.Values["world"] = &world{
		tb: env.T().(testing.TB), processes: map[string]*process{}, telegram: telegram, messages: map[string]telegramtest.Message{},
	}

	home := filepath.Join(env.WorkDir, "home")
	env.Setenv("ASSENT_HOME", home)
	env.Setenv("URL", "http://"+address)
	env.Setenv("BOT_TOKEN", telegram.Token())
	env.Setenv("GORACE", "atexit_sleep_ms=0")
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	settings := "listen = '" + address + "'\ntelegram.api_url = '" + telegram.URL() + "'\n"
	return os.WriteFile(filepath.Join(home, "assent.toml"), []byte(settings), 0o600)
}

func homeCommands() commands {
	return commands{
		// configure KEY VALUE adds a line to assent.toml.
		"configure": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) == 2, "configure KEY VALUE")
			configure(ts, args[0], args[1])
		},
		// postgres moves the home's database to an empty PostgreSQL schema.
		"postgres": func(ts *testscript.TestScript, _ bool, _ []string) {
			configure(ts, "database", strconv.Quote(storetest.Postgres(worldOf(ts).tb)))
		},
		// needs PROGRAM skips the script if the program is not installed.
		"needs": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) == 1, "needs PROGRAM")
			if _, err := exec.LookPath(args[0]); err != nil {
				testenv.Missing(worldOf(ts).tb, args[0])
			}
		},
		// capture VARIABLE PATTERN sets a variable to the pattern's group in the last stdout.
		"capture": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) == 2, "capture VARIABLE PATTERN")
			match := pattern(ts, args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
			if len(match) != 2 {
				ts.Fatalf("stdout has no match for the one group of %#q", args[1])
			}
			ts.Setenv(args[0], match[1])
		},
		// [!] stored TEXT checks whether any file in the home holds the text.
		"stored": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, len(args) == 1, "stored TEXT")
			var holders []string
			ts.Check(filepath.WalkDir(ts.Getenv("ASSENT_HOME"), func(file string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() && strings.Contains(ts.ReadFile(file), args[0]) {
					holders = append(holders, file)
				}
				return err
			}))
			if neg != (len(holders) == 0) {
				ts.Fatalf("the files that hold it: %q", holders)
			}
		},
	}
}

func configure(ts *testscript.TestScript, key, value string) {
	file := filepath.Join(ts.Getenv("ASSENT_HOME"), "assent.toml")
	ts.Check(os.WriteFile(file, []byte(ts.ReadFile(file)+key+" = "+value+"\n"), 0o600))
}

func usage(ts *testscript.TestScript, ok bool, form string) {
	if !ok {
		ts.Fatalf("usage: %s", form)
	}
}

func pattern(ts *testscript.TestScript, text string) *regexp.Regexp {
	compiled, err := regexp.Compile("(?m)" + text)
	ts.Check(err)
	return compiled
}

func number(ts *testscript.TestScript, text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	ts.Check(err)
	return n
}

func waiting(ts *testscript.TestScript) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	ts.Defer(cancel)
	return ctx
}
