package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/test/testenv"
)

// laptop is Ana's machine, set up as docs/overnight.md says, and her chat with the bot.
type laptop struct {
	ctx     context.Context // ends with the laptop, or when one of its programs fails
	cancel  context.CancelCauseFunc
	running sync.WaitGroup

	program, home, project string
	env                    []string
	hook                   string // the hook's command line, as installed

	telegram *telegramtest.Server
	ana      telegramtest.User
	chat     *telegramtest.Chat
}

func newLaptop(ctx context.Context, program, home string) (*laptop, error) {
	telegram, err := telegramtest.Start(telegramtest.Options{NoRateLimits: true})
	if err != nil {
		return nil, err
	}
	l := &laptop{program: program, home: home, project: filepath.Join(home, "shop"), telegram: telegram}
	l.ctx, l.cancel = context.WithCancelCause(ctx)
	l.env = []string{
		"HOME=" + home, "ASSENT_HOME=" + filepath.Join(home, ".assent"), "PATH=" + os.Getenv("PATH"),
		"ASSENT_TELEGRAM_TOKEN=" + telegram.Token(), "CLAUDE_PROJECT_DIR=" + l.project,
	}
	l.ana = telegram.NewUser(111, "Ana", "ana")
	l.chat = telegram.Private(l.ana)
	return l, nil
}

// close ends the laptop's programs, and waits until they have gone.
func (l *laptop) close() {
	l.cancel(nil)
	l.running.Wait()
	l.telegram.Close()
}

// run returns what a program prints.
func (l *laptop) run(input string, command ...string) (string, error) {
	cmd := exec.CommandContext(l.ctx, command[0], command[1:]...)
	var problems strings.Builder
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = l.project, l.env, strings.NewReader(input), &problems
	printed, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", strings.Join(command, " "), errors.Join(err, context.Cause(l.ctx)), printed, &problems)
	}
	return string(printed), nil
}

// leave does work in the background. Its failure ends the scene.
func (l *laptop) leave(work func() error) {
	l.running.Go(func() {
		err := work()
		if err != nil {
			l.cancel(err)
		}
	})
}

// await returns the first message of the chat that matches.
func (l *laptop) await(match func(telegramtest.Message) bool) (telegramtest.Message, error) {
	message, err := l.chat.WaitMessage(l.ctx, match)
	return message, errors.Join(err, context.Cause(l.ctx))
}

func (l *laptop) setUp() error {
	err := l.configure()
	if err != nil {
		return err
	}
	for _, command := range [][]string{
		{"git", "init", "--initial-branch", "free-shipping"},
		{l.program, "sandbox", "check"},
		{l.program, "policy", "init"},
		{l.program, "hook", "install", "claude"},
	} {
		_, err := l.run("", command...)
		if err != nil {
			return err
		}
	}
	l.leave(func() error {
		_, err := l.run("", l.program, "serve")
		return err
	})
	err = l.telegram.WaitPoll(l.ctx)
	if err != nil {
		return errors.Join(err, context.Cause(l.ctx))
	}
	_, err = l.run("", l.program, "people", "add", "Ana", "--telegram", "111")
	if err != nil {
		return err
	}
	l.chat.Say(l.ana, "/away")
	_, err = l.await(telegramtest.Message.FromBot)
	if err != nil {
		return err
	}
	return l.findHook()
}

// configure makes the project's folder, and settings under which a card waits all night.
func (l *laptop) configure() error {
	address, err := testenv.FreeAddress()
	if err != nil {
		return err
	}
	settings := fmt.Appendf(nil, "listen = %q\n[telegram]\napi_url = %q\n[defaults]\nexpires = '12h'\n", address, l.telegram.URL())
	gateHome := filepath.Join(l.home, ".assent")
	return errors.Join(os.Mkdir(l.project, 0o700), os.Mkdir(gateHome, 0o700), os.WriteFile(filepath.Join(gateHome, "assent.toml"), settings, 0o600))
}

// findHook reads from Claude's settings how it would run the hook.
func (l *laptop) findHook() error {
	text, err := os.ReadFile(filepath.Join(l.home, ".claude", "settings.json"))
	if err != nil {
		return err
	}
	var installed struct {
		Env struct {
			Launcher string `json:"CLAUDE_CODE_SHELL_PREFIX"`
		}
		Hooks struct {
			PreToolUse [1]struct{ Hooks [1]struct{ Command string } }
		}
	}
	err = json.Unmarshal(text, &installed)
	if err != nil {
		return err
	}
	l.hook = "CLAUDE_CODE_SHELL_PREFIX='" + installed.Env.Launcher + "' exec " + installed.Hooks.PreToolUse[0].Hooks[0].Command
	return nil
}
