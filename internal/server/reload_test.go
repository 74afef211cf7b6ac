package server

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

const (
	allowTouch = "[[rules]]\nname = 'touch'\neffect = 'allow'\ncommand = 'touch *'\n"
	denyRm     = "[[rules]]\nname = 'keep'\neffect = 'deny'\ncommand = 'rm *'\n"
)

// watched is a gate on a fake clock, whose file a test edits.
type watched struct {
	*gatetest.World
	t       *testing.T
	config  *config.Config
	watcher *rulesWatcher
}

// watch starts a gate with a document, or with no file if that is empty.
func watch(t *testing.T, document string) *watched {
	home := config.Home(t.TempDir())
	if document != "" {
		check.NoError(t, os.WriteFile(home.ConfigFile(), []byte(document), 0o600))
	}
	c, err := config.Load(home)
	check.NoError(t, err)
	rules, err := c.Policy()
	check.NoError(t, err)
	world := gatetest.New(t, c.Database, gate.Config{Queue: true, Policy: rules})
	watcher, err := newRulesWatcher(c, world.Gate, world.Store, world.Log)
	check.NoError(t, err)
	check.NoError(t, world.Gate.RecordStartingRules(t.Context()))
	return &watched{World: world, t: t, config: c, watcher: watcher}
}

func (w *watched) save(document string) {
	check.NoError(w.t, os.WriteFile(w.config.Home.ConfigFile(), []byte(document), 0o600))
}

// pass lets the watcher look as often as it would in that time.
func (w *watched) pass(d time.Duration) {
	w.watcher.look(w.t.Context())
	for range d / lookInterval {
		w.Clock.Advance(lookInterval)
		w.watcher.look(w.t.Context())
	}
}

func (w *watched) expect(command string, want api.Status) {
	w.t.Helper()
	if got := w.Submit(w.Agent, gatetest.Shell(command)).Status; got != want {
		w.t.Errorf("%s is %s, want %s", command, got, want)
	}
}

func (w *watched) expectProblem(part string) {
	w.t.Helper()
	running, err := ReadRunningRules(w.t.Context(), w.Store, w.config)
	check.NoError(w.t, err)
	if !strings.Contains(running.Problem, part) || (part == "") != (running.Problem == "") {
		w.t.Errorf("the problem is %q, want %q", running.Problem, part)
	}
}

// expectAudit compares what each entry about the rules says after its digest, and returns the digests.
func (w *watched) expectAudit(want ...string) (digests []string) {
	w.t.Helper()
	var got []string
	for _, entry := range w.Entries("") {
		if entry.Event == approval.EventRulesLoaded {
			digest, changes, _ := strings.Cut(entry.Detail, ": ")
			digests = append(digests, digest)
			got = append(got, entry.Reason+": "+changes)
		}
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		w.t.Fatalf("the audit has %q, want %q", got, want)
	}
	return digests
}

func TestRulesThatAreChangedAndChangedBackAreInTheAudit(t *testing.T) {
	w := watch(t, allowTouch+denyRm)
	w.save("defaults.effect = 'allow'\n" + strings.Replace(allowTouch, "touch *", "touch a", 1))
	w.pass(LongestSettle)
	w.expect("rm a", api.StatusApproved)
	w.save(denyRm + allowTouch)
	w.pass(LongestSettle)
	w.expect("rm a", api.StatusDenied)
	w.save("# only a comment is new\n" + denyRm + allowTouch)
	w.pass(LongestSettle)

	w.Config.Policy = nil
	w.Restart()
	check.NoError(t, w.Gate.RecordStartingRules(t.Context()))
	digests := w.expectAudit(
		"start: added keep, touch",
		"reload: changed touch; removed keep; defaults.effect is now allow; defaults.hook_effect is now allow",
		"reload: added keep; changed touch; defaults.effect is now ask; defaults.hook_effect is now ask",
		"start: removed keep, touch",
	)
	if digests[0] == digests[1] || digests[0] != digests[2] {
		t.Errorf("the digests are %q", digests)
	}
}

func TestAFirstFileIsTakenUp(t *testing.T) {
	w := watch(t, "")
	w.pass(LongestSettle)
	w.expectProblem("")
	w.save(denyRm)
	w.pass(settle)
	w.expect("rm a", api.StatusDenied)
}

func TestNoMomentOfASaveLoosensTheRules(t *testing.T) {
	const document = allowTouch + denyRm
	w := watch(t, document)
	for length := range len(document) {
		w.save(document[:length])
		w.pass(LongestSettle - lookInterval)
	}
	w.save(document)
	w.pass(LongestSettle)
	w.expectAudit("start: added keep, touch")
	w.expectProblem("")
}

func TestASaveThatFailedKeepsTheOldRules(t *testing.T) {
	w := watch(t, allowTouch+denyRm)
	allowsAll := strings.TrimSuffix(allowTouch, "command = 'touch *'\n")
	for document, problem := range map[string]string{"": "is empty", "\n": "is empty", allowsAll: "lost the end", "[[rules": "not valid TOML"} {
		w.save(document)
		w.pass(time.Minute)
		w.expect("rm a", api.StatusDenied)
		w.expectProblem(problem)
	}
	check.NoError(t, os.Remove(w.config.Home.ConfigFile()))
	w.pass(time.Minute)
	w.expect("rm a", api.StatusDenied)
	w.expectProblem("cannot read")

	w.save(allowsAll + "# end\n")
	w.pass(LongestSettle)
	w.expect("rm a", api.StatusApproved)
	w.expectProblem("")
}

func TestASaveThatStallsIsWaitedFor(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells that a file is open for writing")
	}
	w := watch(t, allowTouch+denyRm)
	file, err := os.Create(w.config.Home.ConfigFile())
	check.NoError(t, err)
	_, err = file.WriteString(allowTouch)
	check.NoError(t, err)
	w.pass(time.Minute)
	w.expect("rm a", api.StatusDenied)
	w.expectProblem("open for writing")

	check.NoError(t, file.Close())
	w.pass(lookInterval)
	w.expect("rm a", api.StatusPending)
}

func TestRulesWaitForTheirAuditEntry(t *testing.T) {
	w := watch(t, denyRm)
	w.SetFault(func(statement string, _ bool) error {
		if strings.Contains(statement, "INTO notes") {
			return errors.New("the database is down")
		}
		return nil
	})
	w.save(denyRm + allowTouch)
	w.watcher.takeNow()
	w.pass(time.Minute)
	w.expect("touch a", api.StatusPending)

	w.SetFault(nil)
	w.pass(lookInterval)
	w.expect("touch b", api.StatusApproved)
	w.expectAudit("start: added keep", "reload: added touch")
}
