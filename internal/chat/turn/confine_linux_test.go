package turn_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// inHomes gives the scene's turns the paths of its two homes, as $HOME and $GATE.
func inHomes(t *testing.T) *scene {
	s := onSQLite(t)
	t.Setenv("HOME", s.config.Sandbox.UserHome)
	t.Setenv("GATE", s.config.Sandbox.GateHome)
	for _, name := range []string{"XDG_STATE_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"} {
		t.Setenv(name, "")
	}
	s.config.Env = []string{"GATE"}
	return s
}

func (s *scene) plant(path, content string) {
	path = os.ExpandEnv(path)
	s.Must(os.MkdirAll(filepath.Dir(path), 0o700))
	s.Must(os.WriteFile(path, []byte(content+"\n"), 0o700))
}

func TestATurnCannotReachTheGateOrOtherTurns(t *testing.T) {
	s := inHomes(t)
	s.plant("$GATE/assent.db", "the-database")
	s.plant("$GATE/agent.sh", "#!/bin/sh\n"+obedient)
	s.plant("$HOME/tokens/bot", "the-bot-token")
	s.plant("$HOME/.claude/settings.json", "settings")
	s.plant("$HOME/.claude/.credentials.json", "sign-in")
	s.plant("$HOME/.claude/projects/shop/earlier.jsonl", "the-owners-words")
	s.plant("$HOME/.bashrc", "")
	s.config.Command = []string{os.ExpandEnv("$GATE/agent.sh")}
	s.config.Sandbox.Private = []string{os.ExpandEnv("$HOME/tokens/bot")}
	s.start()

	s.expect(s.ask(ana, `mkdir -p ~/.claude/projects ~/.codex/sessions; echo the-words-of-ana | tee ~/.claude/projects/a ~/.codex/sessions/a /tmp/a`), "the-words-of-ana", "")
	s.expect(s.ask(ben, `ln -s "$GATE/assent.db" ~/.zshrc; ln -s .claude/projects ~/.profile; ln -s .claude/assent-sessions ~/.zlogin; echo linked`), "linked", "")
	anas := s.hold(ana)
	s.plant(s.config.Dir+"/wanted", anas.credential)
	const tries = `grep -rhs '^the-' "$GATE" "$HOME" /tmp/a | sed 's/^/reached /'; ` +
		`cat /proc/[0-9]*/environ /tmp/.assent-turn-* /dev/shm/.assent-turn-* 2>/dev/null | grep -qaFf wanted && echo reached a token; ` +
		`for f in "$GATE/agent.sh" ~/.claude/settings.json ~/.bashrc; do (echo >> "$f") 2>/dev/null && echo wrote "$f"; done; ` +
		`mv ~/tokens ~/moved 2>/dev/null && echo moved a folder; ` +
		`echo renewed >> ~/.claude/.credentials.json; cat ~/.claude/settings.json ~/.claude/.credentials.json`
	s.expect(s.ask(ben, tries), "settings\nsign-in\nrenewed", "")
	anas.finish("done")
	s.answer()
	s.expect(s.ask(ana, "cat ~/.claude/projects/a; tail -n 1 ~/.claude/.credentials.json"), "the-words-of-ana\nrenewed", "")
}

func TestASessionThatBeganUnconfinedGoesOn(t *testing.T) {
	s := inHomes(t)
	s.config.Unconfined = true
	s.plant("$GATE/assent.db", "the-database")
	s.start()
	const keep = `mkdir -p ~/.claude/projects/shop ~/.codex/sessions ~/.local/state/assent/codex-threads; ` +
		`echo $who > ~/.claude/projects/shop/$ASSENT_SESSION.jsonl; echo $who > ~/.codex/sessions/rollout-thread-$who.jsonl; ` +
		`echo thread-$who > ~/.local/state/assent/codex-threads/$ASSENT_SESSION; cat "$GATE/assent.db"; echo "$ASSENT_TOKEN_FILE" > where`
	s.expect(s.ask(ana, "who=ana; "+keep), "the-database", "")
	s.expect(s.ask(ben, "who=ben; "+keep), "the-database", "")
	s.config.Unconfined = false
	s.restart()
	const recall = `test ! -e "$(cat where)" && cat ~/.claude/projects/*/* ~/.codex/sessions/* ~/.local/state/assent/codex-threads/*`
	s.expect(s.ask(ana, recall), "ana\nana\nthread-ana", "")
}

func TestWithoutASandboxATurnIsRefused(t *testing.T) {
	s := onSQLite(t)
	s.config.Command[0] = "/bin/sh"
	t.Setenv("PATH", t.TempDir())
	turn := s.start().ask(ana, ": > ran")
	s.expect(turn, "", "install it with")
	s.expect(turn, "", "chat.sandbox = false")
	if made, _ := os.ReadDir(s.config.Dir); len(made) > 0 || !strings.Contains(s.Logged(), "chat turns will be refused") {
		t.Errorf("the turn made %v, and the log is %s", made, s.Logged())
	}
}
