//go:build linux

package sandbox_test

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/assent/assent/internal/agent/sandbox"
)

// runTurn is a program that runs its arguments as a chat turn, so that a test can choose its user.
func runTurn() {
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = os.Environ(), os.Stdout, os.Stderr
	turn := sandbox.Turn{GateHome: os.Getenv("GATE"), UserHome: os.Getenv("HOME"), Session: "first", Private: []string{os.Getenv("PRIVATE")}}
	_, err := turn.Confine(cmd)
	if err == nil {
		err = cmd.Run()
	}
	if err != nil {
		panic(err)
	}
}

func TestATurnThatClosesAFolderUncoversNothingForTheNext(t *testing.T) {
	asEachUser(t, func(t *testing.T, s *scene) {
		s.env = append(s.env, "PRIVATE="+s.home+"/keys/bot")
		s.outside("mkdir -p ~/keys ~/.config/systemd; echo $SECRET_TEXT > $PRIVATE")
		turn := func(script string) *exec.Cmd {
			cmd := s.command(s.project, s.program, "sh", "-c", script)
			cmd.Args[0] = "turn"
			return cmd
		}
		for _, folder := range []string{"~/keys", "~/.config"} {
			s.succeed(turn("chmod 400 " + folder))
			output, _ := s.run(turn("chmod 700 " + folder + "; cat $PRIVATE; touch ~/.config/systemd/unit"))
			if strings.Contains(output, secret) {
				t.Errorf("with %s closed, a turn read %q", folder, output)
			}
			s.want(s.outside("chmod 700 "+folder+"; ls ~/.config/systemd"), "")
		}
	})
}

func TestATurnOfAnOrdinaryUserConfinesItsOwnCommands(t *testing.T) {
	t.Parallel()
	var user *syscall.Credential
	if os.Getuid() == 0 {
		user = &syscall.Credential{Uid: 54321, Gid: 54321}
	}
	s := newScene(t, user)
	s.outside(`mkdir ~/.claude; echo $SECRET_TEXT | tee .env ~/.claude/.credentials.json`)
	nested := s.confined(`cat .env ~/.claude/.credentials.json; (echo x > ~/file) 2>/dev/null; echo x > file; echo ran`).Args
	turn := s.command(s.project, append([]string{s.program}, nested...)...)
	turn.Args[0] = "turn"
	s.want(s.succeed(turn), "ran")
	s.outside("test -e file; test ! -e ~/file")
}
