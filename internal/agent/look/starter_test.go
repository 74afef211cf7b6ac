//go:build unix

package look_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy"
)

func TestWhatNoRuleSinglesOutIsConfined(t *testing.T) {
	s := newScene(t, "mkdir src && touch src/a.go && git commit -q --allow-empty -m a && git branch feature/next.js")
	ordinary := []string{
		"npm test > {tmp}/log 2>&1", "go test $(go list ./...)", "python3 -c 'print(process.env)'", `eval "$(pyenv init -)"; make`, "$CC a.c",
		`for f in src/*.go; do gofmt -l "$f"; done`, "git commit -am \"$(cat <<'E'\nDrop .env\nE\n)\"", "npm run build -- --base /app/", "git $X",
		"git checkout main", "git checkout -b fix/a.go origin/main", "git restore --staged .", "git stash", "git clean -n", "git branch -d old",
		"yq '.data.key' a.yaml", "sed -i 's/a/event.key/' src/a.go", "python3 -m json.tool .claude/settings.json", "echo a > $OUT", "cat /etc/hosts",
		"git checkout v1.2-rc1", "git checkout feature/next.js", "sed -i -e '/foo/d' a", "sed -i '' '/^foo/d' a", "ln -s /usr/bin/python3 py", "rm {tmp}/*.log",
		"dd if=/dev/zero of=a", "docker --version",
	}
	s.sandbox.Ready = true
	s.want("sandbox", append(ordinary, "ls", "git status", "cat src/*.go")...)
	s.want("allow", `Read {"file_path":"{home}/src/other/a.go"}`, `TodoWrite {"todos":[]}`, `WebSearch {"query":"a"}`, `Write {"file_path":"{home}/.claude/plans/a.md"}`)
	s.want("ask", `Read {"file_path":"/proc/1/cmdline"}`, `mcp__db__query {"sql":"select 1"}`, `mcp__fs__read_file {"path":"/etc/hosts"}`)

	s.sandbox.Leave = true
	s.want("ask", append(ordinary, "ls")...)
	s.sandbox = api.Sandbox{Fault: "bubblewrap is not installed"}
	s.want("ask", append(ordinary, `Read {"file_path":"{home}/src/other/a.go"}`)...)
	s.want("allow", "ls", "git status", "cat src/*.go")
}

func TestABrokenSandboxAsksWhateverElseWouldAllow(t *testing.T) {
	s := newScene(t, "true", "defaults.effect = 'allow'", "[[rules]]\ncommand = ['lint']\neffect = 'sandbox'")
	for _, sandbox := range []api.Sandbox{{}, {Fault: "bubblewrap is not installed"}} {
		for _, line := range []string{"make", "lint"} {
			for _, prompts := range []bool{false, true} {
				call, _ := s.find(line)
				call.Sandbox, call.CanPass = sandbox, prompts
				v, want := s.rules.Judge(call), policy.Ask
				if prompts && sandbox.Fault == "" && line == "make" { // its user chose the agent's own permissions
					want = policy.Pass
				}
				if v.Effect != want || (sandbox.Fault != "" && !strings.Contains(strings.Join(v.Notes, ""), sandbox.Fault)) {
					t.Errorf("%s with %+v and prompts %v: got %s %q, want %s", line, sandbox, prompts, v.Effect, v.Notes, want)
				}
			}
		}
	}
}

func TestOnlyWhatARuleAllowsLeavesTheSandbox(t *testing.T) {
	s := newScene(t, "mkdir -p sub data && touch data/a && echo A=1 > .env", "sandbox.hide = ['data']",
		"[[rules]]\ncommand = ['npm test']\neffect = 'allow'", "[[rules]]\nname = 'no-prod'\ncommand = ['deploy prod']\neffect = 'deny'")
	s.sandbox.Ready = true
	s.want("allow", "npm test", "npm test 2>&1 | tail -5", "git status && npm test")
	s.want("sandbox", "npm test; ./run.sh", "CI=1 npm test", "cat data/a", "npm test; git -C sub status", "npm test; grep -r A .")
	s.want("ask", `eval "$X"`, `Read {"file_path":"data/a"}`)
	s.want("deny no-prod", "deploy prod", "deploy $X")
}

func TestTheStarterRulesAskAboutWhatMatters(t *testing.T) {
	s := newScene(t, "mkdir src && touch Makefile src/a.go")
	s.sandbox.Ready = true
	for rules, lines := range map[string][]string{
		"push": {"git push", "git -C src push $REMOTE", "make && npm publish", "uv run git push", "python -m twine upload a"},
		"discard": {"git checkout Makefile", "git checkout gone.py", "git checkout .", "git checkout src", "git checkout main -- a", "git checkout -f main",
			"git checkout $X", "git restore src", "git restore -SW a", "git switch -f main", "git switch --disc main", "git reset --har", "git clean -fd",
			"git branch -df old", "git branch -D old", "git -c a=b stash drop", "git worktree remove a", "git rm a", "mv src {tmp}/a", "git reflog expire --all",
			"/usr/bin/git reset --hard", "sh -c 'git restore .'", `mcp__db__drop_table {"name":"a"}`},
		"delete":        {"rm -rf build", "find . -name '*.o' -delete", `cd "$D" && rm a`},
		"secrets":       {"source .env", ". ./.envrc", "base64 tls.key", "cat .e*", "cp .env.sample .env", "node --env-file=.env a.js", "cat ~/.docker/config.json"},
		"install":       {"npm i left-pad", "python3.12 -m pip install a", "pip3 install a", "uv run pip install a", "cargo +nightly install a", "python3 -m pip install a", "uv tool install ."},
		"cloud":         {"aws s3 ls", "kubectl get pods", "npx -y vercel@latest --prod"},
		"cloud destroy": {"kubectl -n a delete pod b", "aws ec2 terminate-instances --instance-ids a"},
		"machine push":  {"docker image push a"},
		"machine":       {"sudo make install", "docker run a"},
		"ci":            {`Edit {"file_path":".github/workflows/ci.yml"}`, "echo a >> .gitlab-ci.yml"},
		"runs-later":    {`Write {"file_path":"web/.vscode/tasks.json"}`, "sed -i s/a/b/ .husky/pre-commit"},
		"mcp-write":     {`mcp__linear__create_issue {"title":"a"}`, `mcp__slack__post_message {"text":"a"}`},
	} {
		s.want("ask "+rules, lines...)
		standing := !slices.ContainsFunc([]string{"push", "discard", "delete", "secrets", "destroy"}, func(r string) bool { return strings.Contains(rules, r) })
		for _, line := range lines {
			if got := !slices.ContainsFunc(s.judge(line).Requirements, func(q approval.Requirement) bool { return q.NoAlways }); got != standing {
				t.Errorf("%s: a standing approval is on offer: %v", line, got)
			}
		}
	}
}

func TestTheKindsOfACall(t *testing.T) {
	s := newScene(t, "mkdir src")
	for line, want := range map[string]string{
		"go test ./... 2>&1 | tail": "go test", "go build ./... && go test ./...": "go build; go test", "cd src && go test": "go test in {project}/src",
		"git -C src fetch": "git fetch in {project}/src", "git fetch https://a.example/x": "git fetch with a.example", "make -j4": "make",
		"python3 a.py 1": "python3 a.py", "python -m pytest -q": "python -m pytest", "uv run pytest": "uv run pytest", "aws s3 ls": "aws s3 ls",
		"gh pr view 1": "gh (read-only)", "n=$(gh api user) && echo \"$n\"": "gh (read-only)", "gh api a -f b=c": "gh api POST", "gh pr close 1": "gh pr close",
		"git commit -m \"$(cat <<'E'\nFix\nE\n)\"": "git commit", "curl -sL https://a.example/b": "a.example",
		`WebFetch {"url":"https://a.example/b"}`: "a.example", `Read {"file_path":"/srv/docs/a"}`: "reading files in /srv/docs",
		"echo a > /srv/docs/a": "writing files in /srv/docs", `mcp__a__get {"id":1}`: "mcp__a__get",
		// These have none.
		"'git fetch in {project}/src'": "", "npm run 'test in src'": "", "python 'a.py in a.b'": "",
		"go test $(./x)": "", "GOFLAGS=-exec=x go test": "", "PATH=. ; go test": "", "path=.; go test": "", "go() { x; }; go test": "", "sudo go test": "",
		"python -c 1": "", "bash -c 'go test'": "", "psql -c 'select 1'": "", "git -c a=b fetch": "", "git fetch --upload-pack=x .": "",
		"kubectl -n a get pods": "", "curl -d @a https://a.example": "", "curl https://a.example https://b.example": "", "curl a.example": "",
		"gh pr view -R evil.example/a/b": "", "echo $TOKEN; go test": "", `Read {"file_path":"{home}/a"}`: "", `mcp__db__query {"sql":"select 1"}`: "",
	} {
		var names []string
		for _, kind := range s.judge(line).Kinds {
			names = append(names, strings.ReplaceAll(kind.Name, s.project, "{project}"))
		}
		if got := strings.Join(names, "; "); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestAGrantOnOneCommandDoesNotCoverAGraverOne(t *testing.T) {
	s := newScene(t, "mkdir src && touch src/a.go && echo A=1 > .env && echo .env > .gitignore")
	s.sandbox = api.Sandbox{Ready: true, Leave: true}
	for approved, others := range map[string][]string{
		"git fetch origin": {"git fetch . +HEAD~5:main", "git fetch origin; touch ./--pre=sh; rg x *", "git fetch origin; rg x *",
			"git fetch origin; printf %n HOME; git status", "git fetch origin; diff -N --from-file=. src", "git fetch origin; git -C src status"},
		"gh pr view 1":                            {"gh pr view 1 --json title --jq '$ENV.GH_TOKEN'", "gh api user -q env", "gh auth status", "gh api -X PUT a"},
		"sed -i s/a/b/ a":                         {"sed -n '1e git push -f' a", "sed -i 's/a/id/e' a", "sed -i 's/[/]/p;s/e' a"},
		"npm run test":                            {"npm run deploy"},
		"npm install":                             {"npm install -g a"},
		"make -j4 test":                           {"make -j4 deploy", "make test --eval=x", "make test /srv/a"},
		"cp a ~/other/a":                          {"cp a ~/bin/git"},
		"python manage.py test":                   {"python manage.py flush"},
		"go test ./...":                           {"go test -exec x ./..."},
		"go run ./cmd/a":                          {"go run example.test/x@latest"},
		"docker compose down":                     {"docker compose down -v", "docker compose up"},
		"vercel":                                  {"vercel --prod"},
		"rsync -a src stage:/a":                   {"rsync -a src prod:/a"},
		"npx prisma migrate dev":                  {"npx prisma migrate reset"},
		"systemctl --user status x":               {"systemctl --user stop x"},
		"curl https://a.example -o ~/Downloads/a": {"curl https://a.example -o ~/.local/bin/git"},
	} {
		granted := s.judge(approved).Kinds
		if len(granted) != 1 {
			t.Fatalf("%s has the kinds %v", approved, granted)
		}
		for _, other := range others {
			kinds := s.judge(other).Kinds
			if len(kinds) > 0 && !slices.ContainsFunc(kinds, func(k policy.Kind) bool { return k.Name != granted[0].Name }) {
				t.Errorf("%q covers %s", granted[0].Name, other)
			}
		}
	}
}

func TestWithNoSandboxOnlyWhatIsHarmlessIsAllowed(t *testing.T) {
	s := newScene(t, "mkdir src docs && touch src/a.go && echo KEY=1 > .env && echo .env > .gitignore && echo save-exact=true > .npmrc")
	for _, line := range []string{
		"touch ./--pre=sh; rg x *", "touch ./-delete; find . ?delete", "rg --pr[e]=sh x", "printf %n HOME; git status", "printf '%1ln' PATH; ls",
		"echo '!.env' > .ignore; rg KEY", ": > .gitignore; git add -A", "git -C src add -f '../.e*'", "git -C src grep --untracked KEY -- :/",
		"rg -uu --color never 'KEY|/'", "grep -r --binary-files text 'KEY/'", "grep -r --binary-f text KEY", "grep -r KEY . --exclude='[!.]*'",
		"grep -r KEY . --include='[[:punct:]]env'", "rg -uu --iglob .ENV -g '!.env' KEY", "diff -N --from-file=. docs", "jq -R . -- --arg .env a",
		"strings @list", "echo $github_token", "sed 's/a/id/e' src/a.go", "sed 'r .env' src/a.go", "rg -uu -g '" + strings.Repeat("{,}", 40) + "x' KEY",
	} {
		if v := s.judge(line); v.Effect != policy.Ask {
			t.Errorf("%s: %s", line, v.Effect)
		}
	}
	s.want("allow", "grep -rn TODO --include=*.go .", "grep -rn TODO --include=*.{ts,tsx} .", "grep -r --include='*.ts' --exclude='*.d.ts' TODO .",
		"grep -r --line-number --color TODO src", "grep -rn TODO --exclude=.env* .", "rg --ignore-case --hidden TODO", "cd src && git add -A",
		"sed -n -e '/start/,/end/p' src/a.go", "sed 's/a/process.env/' .claude/settings.json", "echo a > /dev/fd/2", `Grep {"pattern":"a","type":"go"}`)
	s.sh(": > .gitignore")
	s.want("ask secrets", "cd src && git add -A")
	s.sh("mkdir -p ~/.config/git && echo .env > ~/.config/git/ignore")
	s.want("allow", `Grep {"pattern":"a"}`)
}
