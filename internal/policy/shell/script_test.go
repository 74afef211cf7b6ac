package shell_test

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/assent/assent/internal/policy/shell"
)

func env() shell.Env { return shell.Env{Cwd: "/p", Vars: map[string]string{"HOME": "/h/ana"}} }

// outline writes each part as its words, with "=" before a literal one and "!" for an unreadable one.
func outline(parts []shell.Part) string {
	var lines []string
	for _, p := range parts {
		var words []string
		for _, w := range p.Words {
			words = append(words, shell.Display(w.Text))
		}
		line := strings.Join(words, ",")
		switch {
		case p.Unreadable != "":
			line = "!" + line
		case p.Literal:
			line = "=" + line
		case line == "":
			line = "-"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, " ")
}

func TestCommands(t *testing.T) {
	for line, want := range map[string]string{
		`a 'b c' "d\"\e" f\ g | h 2>&1 >/dev/null`:     `=a,b c,d"\e,f g =h`,
		`a $'\x41\n' $'\cA' x{1..2} {} ~/b ~ana ~x`:    "a,A\n,…,x1,x2,{},/h/ana/b,/h/ana,/…",
		`a $X "$HOME" ${HOME%a} *.go ? [ab]c [a][b] [`: "a,…,/h/ana,…,*.go,?,?c,*,[",
		"a $(b) <(c) > f":                     "a,…,/dev/fd/63 = =b =c",
		"A=1 a; export B=2 C; c=(d)":          "- a export,B=2,C -",
		"cd /p; a":                            "=cd,/p =a",
		"cd x; a; popd":                       "cd,x a popd",
		"for i in a; do b; done":              "- b",
		"f() { a; }; while b; do ((1)); done": "a b let",
		"[[ -v 'a[$(b)]' ]]":                  "! :,…]'  b [[",
		"sudo -u u nice -n1 timeout 5 a":      "=sudo,-u,u,nice,-n1,timeout,5,a nice,-n1,timeout,5,a timeout,5,a a",
		"env --chd x A=1 a":                   "=env,--chd,x,A=1,a a",
		"env -S a":                            "=env,-S,a ! env,a a",
		"su u -c a":                           "=su,u,-c,a a",
		"doas -s <<< a":                       "=doas,-s a",
		"watch 'a;b'":                         "=watch,a;b a b",
		"command -v a":                        "=command,-v,a",
		"xargs -i a {}":                       "=xargs,-i,a,{} a,…,…",
		`find -execdir a {} + -ok b \;`:       "=find,-execdir,a,{},+,-ok,b,; a,… b",
		"bash +e -c 'a $1' n b":               "=bash,+e,-c,a $1,n,b a,…",
		"sh <<-E\n\ta \\$b $c\n\tE":           "=sh ! a,…,…",
		"sh <<'E'\na\nE":                      "=sh a",
		"echo a | sh":                         "=echo,a =sh ! a !…",
		"sh ./x a; . y":                       "sh,./x,a ./x,a =.,y y",
		"eval a b":                            "=eval,a,b a,b",
		"trap a EXIT":                         "=trap,a,EXIT a",
		"alias a=b":                           "=alias,a=b ! b",
		"hash -p a b":                         "=hash,-p,a,b !",
		"assent --url u run --tool t -- a":    "=assent,--url,u,run,--tool,t,--,a a",
		"assent mcp proxy --name n a":         "=assent,mcp,proxy,--name,n,a a",
		"a # b \\\nc ' #' \\\nd":              "! =a =c, #,d",
		"a ' #' \\\nb":                        "=a, #,b",
		"$X a":                                "!…,a a",
		"a\n)":                                "! =a",
		"HOME=a; ~":                           "- /h/ana !",
	} {
		if got := outline(shell.Parse(line, env())); got != want {
			t.Errorf("%q\n got %q\nwant %q", line, got, want)
		}
	}
	if got := outline(shell.ParseArgv([]string{"sh", "-c", "a; b"}, env())); got != "=sh,-c,a; b a b" {
		t.Errorf("argv: %q", got)
	}
}

func TestFiles(t *testing.T) {
	for line, want := range map[string]string{
		"echo a > b < ../c <> d >&2":    "write /p/b, read /c, /p/d",
		"cat -n a -- -b /dev/null":      "read /p/a, read /p/-b",
		"./x -o/a --b=~/c http://d/e":   "read /p/x, /p/http:/d/e, /a, /h/ana/c",
		"rm a; touch $X/..":             "delete /p/a/, write /…/p",
		"cd a; cat b":                   "read /p/a, read /p/b, read /p/a/b",
		"mv a b/":                       "delete /p/a/, write /p/b/a/, write /p/b",
		"cp -r a b":                     "read /p/a, write /p/b/a/, write /p/b/",
		"ln -s /a":                      "/a, write /p/a/, write /p",
		"sed -n 1p a; sed -i /x/d b":    "read /p/a, /p/b",
		`git commit -m "$M" a`:          "read /p/a",
		"sort -o a; grep --exclude=b c": "/p/a",
		"find a -empty -delete":         "write /p/a, delete /p/a/**",
		"apply_patch '*** Begin Patch\n*** Delete File: a\n*** End Patch'": "delete /p/a",
	} {
		var got []string
		for _, p := range shell.Parse(line, env()) {
			for _, f := range p.Files {
				if text := strings.TrimSpace(fmt.Sprint(f.Access, " ", shell.Display(f.Path))); f.Tree {
					got = append(got, text+"/")
				} else if !f.Implied {
					got = append(got, text)
				}
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q\n got %s\nwant %s", line, strings.Join(got, ", "), want)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, unit := range []string{"(", "a ", "a&&", "nice ", "{a,b}", "cd a;"} {
		found := false
		for _, p := range shell.Parse(strings.Repeat(unit, 30_000)+"a", env()) {
			found = found || p.Unreadable == shell.TooComplex
		}
		if !found {
			t.Errorf("%q repeated is not too complex", unit)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"a 'b' \"$c\" | d > e", "sudo -u a sh -c 'b {1..3}'", "cat <<-E | sh\n\t$(a)\nE", `find . -exec cp -t a {} \;`, "for a in ~/[b]*; do cd $a; done",
		"xargs -I% env -C % assent run a", "[[ ${a[1]:-'b'} ]] # c\\\nd", "declare -a a=([1]=b) $'\\x41'",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		for _, p := range shell.Parse(line, env()) {
			for _, w := range p.Words {
				if p.Literal && (shell.HasWildcard(w.Text) || p.Unreadable != "") {
					t.Fatalf("%q has a literal part that is not known: %+v", line, p)
				}
			}
			for _, file := range p.Files {
				if !path.IsAbs(file.Path) || path.Clean(file.Path) != file.Path {
					t.Fatalf("%q names the unclean path %q", line, file.Path)
				}
			}
		}
	})
}
