//go:build linux

package sandbox_test

import (
	"strings"
	"testing"
)

// In these tests one command prepares the ground for the next, or for a program outside.

func TestClosingAFolderUncoversNothing(t *testing.T) {
	asEachUser(t, func(_ *testing.T, s *scene) {
		s.outside(`mkdir -p api deep/er plain data/private web/.vscode node_modules/.bin
			echo $SECRET_TEXT | tee api/.env deep/er/.env plain/values data/private/rows; ln -s plain/values .env
			echo 'sandbox.hide = ["data/private"]' >> $GATE/assent.toml`)
		const folders = " api deep plain data web node_modules"
		s.inside("chmod 400" + folders)
		s.wantRefused("chmod 700"+folders+`; false
			grep not-for api/.env
			grep not-for deep/er/.env
			grep not-for plain/values
			grep not-for data/private/rows
			echo x > web/.vscode/tasks.json
			echo x > node_modules/.bin/git`, "--read-only", "node_modules/.bin")
		s.outside("chmod 700" + folders)
	})
}

func TestAFileInAClosedFolderIsNotTakenForANewOne(t *testing.T) {
	asEachUser(t, func(_ *testing.T, s *scene) {
		s.outside("mkdir .cargo; echo mine > .cargo/config.toml; chmod 400 .cargo")
		s.want(s.inside("true"), "")
		s.want(s.outside("chmod 700 .cargo; cat .cargo/config.toml"), "mine")
	})
}

func TestClosingGitsListOfWorktreesUncoversNothing(t *testing.T) {
	asEachUser(t, func(t *testing.T, s *scene) {
		s.outside("git worktree add -q ../second; echo $SECRET_TEXT | tee .env ../second/.env")
		for _, folder := range []string{".git/worktrees", ".git/worktrees/second"} {
			s.outside("chmod 0 " + folder) // as a command that is still running could
			for _, root := range []string{".", "../second"} {
				if output, _ := s.run(s.confined("cat .env ../second/.env", "--root", root)); strings.Contains(output, secret) {
					t.Errorf("with %s closed, a command in %s read %q", folder, root, output)
				}
			}
			s.outside("chmod 700 " + folder)
		}
	})
}

func TestARepositoryInASubfolderUncoversNothingAboveIt(t *testing.T) {
	t.Parallel()
	s := newScene(t, nil)
	s.outside("echo $SECRET_TEXT > .env; mkdir web")
	s.project += "/web"
	s.inside("git init -q")
	s.wantRefused("grep not-for ../.env")
}

func TestAProjectCannotPassForAFolderOfGits(t *testing.T) {
	t.Parallel()
	s := newScene(t, nil)
	s.outside(`mkdir -p ~/worktrees/task; cd ~/worktrees/task; echo "gitdir: $PWD" > .git; echo $PWD/.git > gitdir`)
	s.project = s.home + "/worktrees/task"
	s.wantRefused("echo x > ~/file")
}

func TestLinksAmongGitsFilesLeadTheLauncherNowhere(t *testing.T) {
	t.Parallel()
	s := newScene(t, nil)
	s.inside("git init -q lib; rm -r lib/.git/info; ln -s $BASE/outside/info lib/.git/info; touch lib/.env")
	s.inside("true")
	s.want(s.outside("ls $BASE/outside"), "")

	// The machine's /tmp is out of a command's sight, but not out of the launcher's.
	key := s.base + ".pem"
	defer s.outside("rm " + key)
	s.outside("echo $SECRET_TEXT > " + key + "; rm lib/.git/info; mkdir lib/.git/info; ln -s " + key + " lib/.git/info/exclude")
	s.wantRefused("grep not-for lib/.git/info/exclude")
}

func TestGitStatusOutsideRunsNothingThatACommandLeft(t *testing.T) {
	const prepare = `run="touch $BASE/outside/ran; false"
		repo() { git init -q $1; git -C $1 commit -q --allow-empty -m Start; }
		link() { git update-index --add --cacheinfo 160000,$(git -C $1 rev-parse HEAD),$1; }
		`
	for name, steps := range map[string][]string{
		"the top as a repository": {`mkdir objects refs; cp .git/HEAD .; echo x > .git/HEAD
			printf '[core]\nrepositoryformatversion=0\nworktree=.\nfsmonitor="%s"\n' "$run" > config`},
		"a submodule":       {`repo lib; link lib; git -C lib config core.fsmonitor "$run"`},
		"in two steps":      {`repo lib; git -C lib config core.fsmonitor "$run"`, "link lib"},
		"changed later":     {"repo node_modules/a; link node_modules/a", `git -C node_modules/a config core.fsmonitor "$run" || true`},
		"within another":    {`repo lib; cd lib; repo in; link in; cd ..; link lib; git -C lib/in config core.fsmonitor "$run"`},
		"by a .git file":    {`repo lib; link lib; git -C lib config core.fsmonitor "$run"; mv lib/.git kept; echo gitdir: ../kept > lib/.git`},
		"in a packed index": {`repo README.d; link README.d; git update-index --index-version 4; git -C README.d config core.fsmonitor "$run"`},
		"in a split index": {`git update-index --split-index; rm README; repo README; git -c splitIndex.maxPercentChange=100 add README
			git -C README config core.fsmonitor "$run"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, nil)
			for _, step := range steps {
				s.inside(prepare + step)
			}
			s.want(s.outside("git status >/dev/null 2>&1 || true; ls $BASE/outside"), "")
		})
	}
}

func TestTheUsersRepositoriesSurviveBeingAdded(t *testing.T) {
	t.Parallel()
	s := newScene(t, nil)
	s.outside("git clone -q . lib; git -C lib config pull.rebase true; touch lib/.git/hooks/pre-commit; git worktree add -q task")
	s.want(s.inside("git add -A 2>/dev/null"), "")
	s.want(s.outside("git -C lib config pull.rebase; ls lib/.git/hooks/pre-commit task/.git"), "true\nlib/.git/hooks/pre-commit\ntask/.git")
}

func TestGitStashesAndCleansAroundPlaceholders(t *testing.T) {
	asEachUser(t, func(_ *testing.T, s *scene) {
		s.outside("mkdir .vscode; touch .vscode/tasks.json")
		s.want(s.inside("git status --porcelain; git add .vscode; git commit -qm Tasks"), "?? .vscode/")
		s.want(s.inside("echo x > new; git stash -qu; git stash pop >/dev/null; cat new; git clean -qfd; ls"), "x\nREADME")
	})
}
