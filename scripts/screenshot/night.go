package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/assent/assent/internal/chat/telegram/telegramtest"
)

// call is one use of a tool by the agent.
type call struct {
	tool string
	args map[string]string
}

func bash(command string) call { return call{"Bash", map[string]string{"command": command}} }

// playNight has Ana approve an install, lets the agent work unasked, and leaves it waiting to push.
func playNight(l *laptop) error {
	source := filepath.Join(l.project, "src", "shipping.ts")
	install := bash("npm install decimal.js")
	unasked := []call{
		bash("rg -n freeFrom src"),
		{"Read", map[string]string{"file_path": source}},
		{"Edit", map[string]string{"file_path": source, "old_string": "freeFrom = 80", "new_string": "freeFrom = 50"}},
		bash("npm test"),
		bash("npm run lint"),
		bash("npm run build"),
		bash(`git commit -am "Ship free from 50"`),
	}
	push := bash("git push -u origin free-shipping")

	installed := make(chan error, 1)
	l.running.Go(func() { installed <- use(l, install) })
	card, err := l.await(telegramtest.HasButton("Approve once"))
	if err != nil {
		return err
	}
	_, err = l.telegram.Tap(l.ana, card, "Approve once")
	if err != nil {
		return err
	}
	err = <-installed
	if err != nil {
		return err
	}
	for _, c := range unasked {
		err := use(l, c)
		if err != nil {
			return err
		}
	}
	l.leave(func() error { return use(l, push) })
	_, err = l.await(telegramtest.BotSaid("succeeded"))
	if err != nil {
		return err
	}
	_, err = l.await(telegramtest.BotSaid("git push"))
	return err
}

// use runs the hook as Claude Code does, before a call and after it.
func use(l *laptop, c call) error {
	id := rand.Text()
	for _, event := range []string{"PreToolUse", "PostToolUse"} {
		input, err := json.Marshal(map[string]any{
			"hook_event_name": event, "permission_mode": "bypassPermissions", "session_id": "7c1e55aa", "cwd": l.project,
			"tool_name": c.tool, "tool_input": c.args, "tool_use_id": id,
		})
		if err != nil {
			return err
		}
		answer, err := l.run(string(input), "sh", "-c", l.hook)
		if err != nil {
			return err
		}
		if strings.Contains(answer, `"deny"`) {
			return fmt.Errorf("the hook refused %s: %s", c.tool, answer)
		}
	}
	return nil
}
