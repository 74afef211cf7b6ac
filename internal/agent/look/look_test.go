//go:build unix

package look_test

import (
	"path/filepath"
	"testing"
)

func TestACallIsJudgedByWhereItsLinksLead(t *testing.T) {
	s := newScene(t, `mkdir -p ~/notes ~/.ssh src && echo A=1 > .env && echo k > ~/.ssh/id_rsa && ln -s ~/notes shared && ln -s .env a.txt &&
		ln -s a.txt b.txt && ln -s ~/.config/assent gate && ln -s ~/new.txt dangling && ln -s src inside && ln -s ~/.ssh keys && ln -s loop loop`)
	s.want("ask write-elsewhere", `Write {"file_path":"shared/a"}`, `Write {"file_path":"shared/new/deep/a"}`, `Write {"file_path":"dangling"}`,
		"echo a > shared/a", "cd shared && touch a", "touch shared/../a", `apply_patch {"command":"*** Begin Patch\n*** Add File: shared/a\n+a\n*** End Patch"}`)
	s.want("ask secrets", `Read {"file_path":"b.txt"}`, "cat b.txt", "cat *.txt", "head < a.txt", "cat keys/*", `Grep {"pattern":"k","path":"keys"}`,
		"cat keys/../.ssh/id_rsa", `read_file {"file_path":"%62.txt"}`)
	s.want("deny builtin:gate-home", `Write {"file_path":"gate/assent.toml"}`, "cat gate/agent.token", "cat gat*/assent.toml", "cd gate && ls")
	s.want("allow", `Write {"file_path":"inside/a"}`, "ls -l a.txt", "cat loop")
	s.want("ask delete", "rm a.txt")
}

func TestAFileIsAlsoWhatLinksToIt(t *testing.T) {
	s := newScene(t, `mkdir -p dot/claude hooks ~/.codex .git/hooks && touch dot/rc real.txt && ln -s "$PWD/dot/claude" ~/.claude &&
		ln -s "$PWD/dot/codex.toml" ~/.codex/config.toml && ln -s "$PWD/dot/rc" ~/.bashrc && ln -s real.txt .env && rm -r .git/hooks && ln -s ../hooks .git/hooks`)
	s.want("deny builtin:hook-settings", `Write {"file_path":"dot/claude/settings.json"}`, "echo > dot/codex.toml")
	s.want("ask runs-later write-elsewhere", `Edit {"file_path":"dot/rc"}`)
	s.want("ask git-folder", `Write {"file_path":"hooks/post-merge"}`)
	s.want("ask secrets", "cat real.txt")
	s.want("allow", `Write {"file_path":"dot/README.md"}`, "cat dot/rc")
}

func TestAProjectBehindALinkIsStillTheProject(t *testing.T) {
	s := newScene(t, "ln -s ~/src ~/work && mkdir web")
	s.root = filepath.Join(s.home, "work", "shop", "web")
	s.cwd = s.root
	s.want("allow", `Write {"file_path":"a"}`, `Write {"file_path":"../a"}`, `Write {"file_path":"{project}/a"}`, "ls ..")
	s.want("ask write-elsewhere", `Write {"file_path":"../../a"}`)
}

func TestTheProjectIsTheRepositoryAndItsWorktrees(t *testing.T) {
	s := newScene(t, "git commit -q --allow-empty -m a && git worktree add -q ../fix -b fix/cart && git init -q ../other && mkdir web")
	s.want("allow", `Write {"file_path":"{home}/src/fix/a"}`)
	s.cwd = filepath.Join(s.home, "src", "fix")
	if _, found := s.find("ls"); found.Repository != "shop" || found.Branch != "fix/cart" {
		t.Errorf("found %q on %q", found.Repository, found.Branch)
	}
	s.root = s.cwd
	s.want("allow", `Write {"file_path":"{project}/a"}`)

	// What an agent can write does not widen its project.
	s.cwd, s.root = filepath.Join(s.project, "web"), filepath.Join(s.project, "web")
	s.sh(`mkdir .git/worktrees/x && echo ~/src/other/.git > .git/worktrees/x/gitdir && echo "gitdir: $HOME/src/other/.git" > web/.git`)
	s.want("ask write-elsewhere", `Write {"file_path":"{home}/src/other/a"}`)
	s.sh("rm -r .git web/.git && git init -q ~")
	s.want("ask write-elsewhere", `Write {"file_path":"{home}/a"}`)
}

func TestASearchAsksOnlyIfItWouldReadASecret(t *testing.T) {
	s := newScene(t, "mkdir -p src config && touch src/a.go .env.sample && echo KEY=1 > config/.env && echo .env > .gitignore")
	reading := []string{
		"grep -r KEY .", "grep -rn KEY", "grep -R KEY config/", "grep --recursive -e KEY .", "grep -r KEY *", "grep -r KEY --exclude=config .",
		"grep -r --exclude='*.go' --include='*.md' KEY .", "rg -uu KEY", "rg --hidden --no-ignore KEY", "rg -g '.env*' KEY", "rg -g '*' KEY",
		"cd config && grep -r KEY", "find . -type f -exec cat {} +", "find . -type f | xargs grep KEY", "diff -r src config", "git add -f .",
		"git grep --no-index KEY", "tar cf {tmp}/a.tar .", "cp -r config {tmp}/c", "cat $(echo config/.env)",
	}
	s.want("ask secrets", reading...)
	s.want("ask secrets", `Grep {"pattern":"KEY","glob":"*"}`, `Grep {"pattern":"KEY","glob":"*.go,.env"}`, `grep_search {"pattern":"KEY","no_ignore":true}`)
	s.want("allow", "grep -rn KEY src", "grep -r KEY --include='*.go' .", "grep -r --exclude-dir config KEY .", "grep -r --exclude=.env KEY .",
		"grep -n .env .gitignore", "rg KEY", "rg --hidden KEY", "rg -g '*.go' KEY", "rg --files -uu", "git grep KEY", "git add -A", "git log -p",
		"find . -name '.env*'", "ls -R", "du -sh *", "wc -l config/.env", "cat .env.sample", `Grep {"pattern":"KEY"}`, `Glob {"pattern":"**/.env*"}`)
	s.want("ask", "find . -name '*.go' | xargs grep KEY") // by the default, and not as a secret

	s.sandbox.Ready = true
	s.want("sandbox", reading[:len(reading)-1]...)
	s.want("ask secrets", "cat config/.env", `Grep {"pattern":"KEY","glob":"*"}`)
	s.want("ask push secrets", "grep -r KEY . && git push") // which would run outside
}

func TestWhatGitIgnoresIsSkippedOnlyIfThatIsSure(t *testing.T) {
	const search = `Grep {"pattern":"KEY"}`
	s := newScene(t, "mkdir -p a/b && echo KEY=1 > a/b/.env")
	for ignored, want := range map[string]string{
		"": "ask secrets", ".env": "allow", "*.env": "allow", "/.env": "ask secrets", "a/": "allow", "/a/b/.env": "allow", ".env/": "ask secrets",
		`.env*\n!.env.sample`: "allow", `.env\n!a/b/.env`: "ask secrets", `.env\r`: "allow", "# .env": "ask secrets",
	} {
		s.sh("printf '" + ignored + `\n' > .gitignore`)
		s.want(want, search)
	}
	s.sh("echo a > .gitignore")
	s.want("ask secrets", `Grep {"pattern":"KEY","path":"a"}`)
	s.sh("echo '!a' > .ignore")
	s.want("ask secrets", search)
}

func TestACommittedSecretIsReadThroughGitToo(t *testing.T) {
	s := newScene(t, "echo KEY=1 > .env && git add .env && git commit -qm a")
	s.want("ask secrets", "git grep KEY", "git ls-files | xargs cat", `Grep {"pattern":"key"}`, `Grep {"pattern":"[[:upper:]]"}`)
	s.want("allow", "git log --oneline", "git log -p -- '*.go'", "git diff", `Grep {"pattern":"func\\s+main"}`)
	s.sandbox.Ready = true
	s.want("ask secrets", "git log -p", "cd .git/.. && git log --cc", "git grep KEY HEAD~1", "git log -p -- '.e*'", "git show HEAD:.env")
}

func TestWhatCannotBeSeenAsks(t *testing.T) {
	s := newScene(t, "mkdir -p src plain && ln -s ~/.config src/out && touch -- plain/--pre=sh plain/a")
	s.want("ask", "grep -R KEY src", "grep -r KEY ~", "cd plain && rg KEY *", `replace {"file_path":"settings.json","old_string":"a","new_string":"b"}`)
	s.want("allow", "grep -r KEY src", "grep -R KEY plain", `replace {"file_path":"plain/a","old_string":"a","new_string":"b"}`)
}

func TestAWriteSaysWhatItReplaces(t *testing.T) {
	s := newScene(t, "seq 40 > a && printf x > b")
	for name, want := range map[string]int{"a": 40, "b": 1, "c": 0} {
		_, found := s.find(`Write {"file_path":"` + name + `","content":""}`)
		if file, _ := found.Disk.File(filepath.Join(s.project, name)); file.Lines != want || file.Exists != (want > 0) {
			t.Errorf("of %s it found %+v", name, file)
		}
	}
}

func TestASessionClearsUpOnlyItsOwnScratch(t *testing.T) {
	s := newScene(t, "touch old.py")
	s.want("allow", "cat > repro.py <<'E'\nprint(1)\nE", "echo a > old.py", "echo a > kept.py", "echo a > moved.py", `Write {"file_path":"work.py"}`)
	s.sh("touch repro.py kept.py moved.py work.py && git add kept.py")
	s.judge("mv old.py moved.py")
	s.want("allow", "echo a > edited.py", `Edit {"file_path":"edited.py"}`)
	s.want("ask delete", "rm edited.py")
	s.want("allow", "rm repro.py", "rm -rf {tmp}/build {tmp}/a.log", "echo a > {tmp}/a.log", `Write {"file_path":"{tmp}/a.py"}`)
	s.want("ask delete", "rm old.py", "rm kept.py", "rm moved.py", "rm work.py", "rm repro.py old.py", "rm *.py", "rm $X", "ls | xargs rm")
	s.want("ask delete write-elsewhere", "rm -rf {tmp}", "rm -rf {tmp}/*")
	s.session = "s2"
	s.want("ask delete", "rm repro.py")
}
