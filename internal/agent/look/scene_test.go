//go:build unix

package look_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/look"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

// scene is a repository at ~/src/shop, and an unattended agent under the starter rules.
type scene struct {
	t             *testing.T
	home, project string
	cwd, root     string
	session       string
	machine       look.Machine
	sandbox       api.Sandbox
	rules         *policy.Policy
}

func newScene(t *testing.T, setup string, settings ...string) *scene {
	t.Parallel()
	base, err := filepath.EvalSymlinks(t.TempDir())
	s := &scene{t: t, home: filepath.Join(base, "ana"), session: "s1"}
	s.must(err)
	s.project = filepath.Join(s.home, "src", "shop")
	s.cwd, s.root = s.project, s.project
	gateHome := config.Home(filepath.Join(s.home, ".config", "assent"))
	s.machine = look.Machine{UserHome: s.home, Temp: []string{filepath.Join(base, "tmp")}, CacheDir: gateHome.Resolve("index")}
	for _, dir := range []string{s.project, string(gateHome), s.machine.Temp[0]} {
		s.must(os.MkdirAll(dir, 0o700))
	}
	text := "starter.enabled = true\ndefaults.hook_effect = 'sandbox'\n" + strings.Join(settings, "\n")
	s.must(os.WriteFile(gateHome.ConfigFile(), []byte(text), 0o600))
	c, err := config.Load(gateHome)
	s.must(err)
	s.rules, err = c.Policy()
	s.must(err)
	s.sh("git init -q -b main && " + setup)
	return s
}

func (s *scene) must(err error) {
	s.t.Helper()
	check.NoError(s.t, err)
}

func (s *scene) sh(script string) {
	s.t.Helper()
	cmd := exec.Command("sh", "-c", "git() { command git -c user.name=Ana -c user.email=ana@example.com \"$@\"; }; "+script)
	cmd.Dir, cmd.Env = s.project, []string{"HOME=" + s.home, "PATH=" + os.Getenv("PATH")}
	if output, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// find takes a shell command, or a tool's name and then its arguments as JSON.
func (s *scene) find(line string) (policy.Call, look.Findings) {
	line = strings.NewReplacer("{home}", s.home, "{project}", s.project, "{tmp}", s.machine.Temp[0]).Replace(line)
	call := policy.Call{Tool: "Bash", Cwd: s.cwd, Root: s.root, Hook: true, Program: "claude", Sandbox: s.sandbox}
	call.Args, _ = json.Marshal(map[string]string{"command": line})
	if tool, args, _ := strings.Cut(line, " "); strings.HasPrefix(args, `{"`) {
		call.Tool, call.Args = tool, []byte(args)
	}
	found := s.machine.At(call, s.session)
	call.Disk = found.Disk
	return call, found
}

func (s *scene) judge(line string) policy.Verdict {
	call, found := s.find(line)
	found.Remember()
	return s.rules.Judge(call)
}

// want takes an effect, and for "ask" and "deny" all the rules that do apply: "ask secrets".
func (s *scene) want(want string, lines ...string) {
	s.t.Helper()
	for _, line := range lines {
		v := s.judge(line)
		got := []string{string(v.Effect)}
		for _, q := range v.Requirements {
			if q.Rule != "" && !q.Unsure {
				got = append(got, q.Rule)
			}
		}
		if v.Effect == policy.Deny {
			got = append(got, v.Rules...)
		}
		if !slices.Equal(got, strings.Fields(want)) {
			s.t.Errorf("%s\n\tgot %s %q, want %s", line, got, v.Notes, want)
		}
	}
}
