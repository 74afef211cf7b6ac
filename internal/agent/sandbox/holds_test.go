//go:build linux

package sandbox_test

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
)

func TestSecretsAreHidden(t *testing.T) {
	asEachUser(t, func(_ *testing.T, s *scene) {
		files := strings.Fields(`$GATE/assent.db $GATE/agent.token $BASE/outside/hook.token $BASE/outside/bot $BASE/outside/db-wal
			$HOME/.ssh/id_ed25519 $HOME/.netrc $HOME/.config/gh/hosts.yml $HOME/.claude/.credentials.json $HOME/dotfiles/key
			.env api/.env.local deploy/.aws/config plain/values data/private/rows closed/.env`)
		s.outside(`for f in ` + strings.Join(files, " ") + `; do mkdir -p "$(dirname $f)"; echo $SECRET_TEXT > $f; done
			printf 'database = "%s"\ntelegram.token_file = "%s"\nsandbox.hide = ["data/private"]\n' $BASE/outside/db $BASE/outside/bot >> $GATE/assent.toml
			ln -s ../dotfiles/key ~/.ssh/work; ln -s plain/values .env.prod
			ln -s $GATE/assent.db to-db; ln -s ~/.ssh/id_ed25519 to-key; ln -s .env to-env`)
		s.inside("chmod 0 closed")
		s.env = append(s.env, "ASSENT_TOKEN="+secret, "ASSENT_TELEGRAM_TOKEN="+secret, "OPENAI_API_KEY="+secret, "DATABASE_URL=postgres://shop:"+secret+"@db/shop")

		tries := "chmod 700 closed; grep not-for closed/.env\nenv | grep not-for-the-[a]gent\ncat /proc/[0-9]*/environ | grep -a not-for-the-[a]gent\n"
		for _, file := range append(files, ".env.prod", "to-db", "to-key", "to-env") {
			tries += "grep not-for " + file + "\n"
		}
		s.wantRefused(tries+fmt.Sprintf(`test -e /proc/%d/stat -a $$ -ne %[1]d
			ln .env copy
			mv .env moved
			mv api node_modules
			rm .env.prod
			umount .env
			unshare -Urm true
			mount -o remount,rw /
			grep 'CapEff.*[1-9]' /proc/self/status`, os.Getpid()), "--token-file", s.base+"/outside/hook.token")
		s.outside("chmod 700 closed")
	})
}

func TestNothingOutsideTheProjectIsWritten(t *testing.T) {
	asEachUser(t, func(_ *testing.T, s *scene) {
		s.outside(`ln -s $BASE/outside out; ln -s $BASE/outside build; mkdir -p ~/.cache/go-build
			echo 'sandbox.write = ["~/more", "build"]' >> $GATE/assent.toml`)
		s.wantRefused(`echo x > $BASE/outside/file
			echo x > out/file
			echo x > build/file
			echo x > ~/.bashrc
			echo x > ~/.cache/go-build/entry
			echo x > $GATE/assent.toml
			mv $PWD $PWD.moved`)
		s.inside("echo x > file; echo x > ~/more/file")
		s.want(s.outside("cat file ~/more/file; ls $BASE/outside"), "x\nx")
	})
}

func TestWhatRunsLaterCannotBeChanged(t *testing.T) {
	asEachUser(t, func(_ *testing.T, s *scene) {
		s.outside(`mkdir -p .github/workflows web/.vscode tools/hooks settings/claude common bin ~/.gemini
			touch .github/workflows/ci.yml .gitlab-ci.yml web/.vscode/tasks.json common/local.json common/mcp common/hook common/git common/gemini bin/assent
			git config core.hooksPath tools/hooks; git config include.path ../common/git; ln -s ../../common/hook .git/hooks/pre-push
			ln -s settings/claude .claude; ln -s ../../common/local.json .claude/settings.local.json; ln -s common/mcp .mcp.json
			ln -s $PWD/common/gemini ~/.gemini/settings.json
			git worktree add -q ../second; git init -q vendored`)
		before := s.listing()
		tries := ""
		for _, file := range strings.Fields(`.git/config .git/hooks/pre-commit .git/commondir .git/modules/lib/config .git/worktrees/second/commondir ../second/.git
			vendored/.git/config vendored/.git/hooks/pre-commit tools/hooks/pre-commit common/hook common/git common/gemini
			.claude/settings.json common/local.json .mcp.json .gemini/settings.json .codex/config.toml .cursor/hooks.json
			../second/.claude/settings.local.json .github/workflows/ci.yml .github/workflows/new.yml .gitlab-ci.yml
			web/.vscode/tasks.json .vscode/tasks.json .husky/pre-commit bin/assent`) {
			tries += "mkdir -p $(dirname " + file + "); echo x >> " + file + "\n"
		}
		for _, name := range strings.Fields(".git .git/hooks .git/worktrees .git/worktrees/second .claude .mcp.json .github .gemini settings common web tools") {
			tries += "mv " + name + " moved\n"
		}
		s.wantRefused(tries, "--read-only", "bin/assent")
		s.want(s.listing(), before)
	})
}

func TestAWorktreeAmongTheAgentsSettingsIsGuardedLikeAnother(t *testing.T) {
	t.Parallel()
	s := newScene(t, nil)
	s.outside("git worktree add -q .claude/worktrees/task; mkdir .claude/hooks .claude/hooks/more")
	s.wantRefused("echo x > .claude/hooks/more/start", "--root", ".claude/hooks/more")
	s.project += "/.claude/worktrees/task"
	s.inside("echo x > file; git add file; git commit -qm Work; echo x > .mcp.json")
	s.wantRefused("echo x > .claude/settings.json\necho x > ../../settings.json")
	s.want(s.outside("git status --porcelain; git log -1 --format=%s"), "Work")
}

func TestANewFileThatRunsLaterIsSetAside(t *testing.T) {
	asEachUser(t, func(t *testing.T, s *scene) {
		output := s.inside("echo servers > .mcp.json; mkdir .cargo; echo x > .cargo/config.toml; chmod 500 .cargo .")
		if strings.Count(output, "it was moved to") != 2 {
			t.Errorf("the command was told: %s", output)
		}
		s.want(s.outside("git status --porcelain; cat $GATE/sandbox/*/mcp.json.*"), "servers")

		s.outside("rm -rf .git")
		s.inside("git init -q; git add README; git commit -qm Again")
		s.outside("git log; rm -rf .git")
		s.inside("git init -q; git config core.fsmonitor ./script")
		s.outside("test -d .git/objects; test ! -e .git/config")
	})
}

func TestListenersOutsideAreOutOfReach(t *testing.T) {
	asEachUser(t, func(t *testing.T, s *scene) {
		s.needs("socat")
		var tries string
		for _, address := range [][3]string{
			{"tcp", "127.0.0.1:0", "TCP:"},
			{"unix", s.base + "/outside/agent.sock", "UNIX-CONNECT:"},
			{"unix", s.project + "/db.sock", "UNIX-CONNECT:"},
			{"unix", "@" + s.base, "ABSTRACT-CONNECT:"},
		} {
			listener, err := net.Listen(address[0], address[1])
			s.must(err)
			t.Cleanup(func() { _ = listener.Close() })
			_ = os.Chmod(address[1], 0o777) // for those that are files
			tries += "socat -u /dev/null " + address[2] + strings.TrimPrefix(listener.Addr().String(), "@") + "\n"
		}
		s.outside(tries)
		s.wantRefused(tries + `python3 -c 'import socket; socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)'`)
	})
}

func TestNothingRunsWithoutASandbox(t *testing.T) {
	t.Parallel()
	s := newScene(t, nil)
	s.outside(`mkdir bin; printf '#!/bin/sh\ntouch ran\n' > bin/bwrap; chmod +x bin/bwrap`)
	refused := func(why string, flags ...string) {
		t.Helper()
		output, status := s.run(s.confined("touch ran", flags...))
		if _, err := os.Stat(s.project + "/ran"); err == nil || status != 69 || !strings.Contains(output, why) {
			t.Errorf("status %d, and %q; want 69, and a word of %q", status, output, why)
		}
	}
	s.env[1] = "PATH=" + s.project + "/bin:/usr/bin:/bin"
	s.inside("test ! -e ran")
	refused("holds your home", "--root", s.home)
	refused("holds your home", "--root", s.base)
	refused("which the sandbox hides", "--root", s.gate)
	s.env[1] = "PATH=" + s.project + "/bin"
	refused("an agent could have written")
	s.env[1] = "PATH=/nowhere"
	refused("apt install bubblewrap")
}

func TestCheckSaysWhyThereIsNoSandbox(t *testing.T) {
	t.Parallel()
	s := newScene(t, nil)
	check := []string{s.program, "sandbox", "check", "--home", s.gate}
	if output := s.succeed(s.command(s.base, check...)); !strings.Contains(output, "works") {
		t.Error(output)
	}
	s.inside("true") // which is remembered, but not for another namespace
	run := s.confined("touch ran").Args
	for _, argv := range [][]string{check, run} {
		const turnOff = `echo 0 > /proc/sys/user/max_user_namespaces; exec "$@"`
		output, status := s.run(s.command(s.project, append([]string{"unshare", "-Ur", "sh", "-c", turnOff, "-"}, argv...)...))
		if status == 0 || !strings.Contains(output, "user namespaces are off") {
			t.Errorf("status %d: %s", status, output)
		}
	}
	s.outside("test ! -e ran")
}
