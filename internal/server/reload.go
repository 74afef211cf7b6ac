package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
)

// The file is read again and again, because that works on every system, disk and editor.
const (
	lookInterval = 500 * time.Millisecond
	// settle is how long a changed file must stay the same before the gate takes it for saved.
	settle = 2 * time.Second
	// LongestSettle is the same for a file that has become shorter, as one does in the middle of a save.
	LongestSettle = 5 * time.Second
)

// reloadRules keeps the gate's rules the same as those in assent.toml, until ctx ends. A signal
// says that the file is ready as it is.
func reloadRules(ctx context.Context, signals <-chan os.Signal, started *config.Config, g *gate.Gate, s *store.Store, log *slog.Logger) error {
	w, err := newRulesWatcher(started, g, s, log)
	if err != nil {
		return err
	}
	for {
		w.look(ctx)
		select {
		case <-ctx.Done():
			return nil
		case <-signals:
			w.takeNow()
		case <-s.Clock().At(s.Clock().Now().Add(lookInterval)):
		}
	}
}

// version is one state of the file.
type version struct {
	document []byte
	err      error // why it could not be read

	seenAt    time.Duration // when it was first read, by Clock.Awake
	signalled bool          // someone has said that it is ready
	done      bool          // it was taken up, or never will be
}

func (v version) sameAs(other version) bool {
	return bytes.Equal(v.document, other.document) && (v.err == nil) == (other.err == nil)
}

// rulesWatcher follows assent.toml for one gate. One goroutine uses it.
type rulesWatcher struct {
	started *config.Config
	gate    *gate.Gate
	store   *store.Store
	log     *slog.Logger

	latest version

	// The rules that the gate runs, and the document that they came from.
	rules    *policy.Policy
	document []byte
	// unsure says that the audit's last entry may be for rules that did not take effect.
	unsure bool

	status RunningRules
	noted  string // the status as last stored
}

func newRulesWatcher(started *config.Config, g *gate.Gate, s *store.Store, log *slog.Logger) (*rulesWatcher, error) {
	rules, err := started.Policy()
	if err != nil {
		return nil, err
	}
	return &rulesWatcher{
		started: started, gate: g, store: s, log: log, rules: rules, document: started.Document(),
		latest: version{document: started.Document(), done: true},
		status: RunningRules{URL: started.URL(), Digest: rules.Outline().Digest(), Count: len(started.AllRules()), Since: s.Clock().Now()},
	}, nil
}

func (w *rulesWatcher) read() version {
	document, err := config.ReadFile(w.started.Home.ConfigFile())
	if errors.Is(err, fs.ErrNotExist) && len(w.document) == 0 {
		err = nil // a gate needs no file, unless it has had one
	}
	return version{document: document, err: err, seenAt: w.store.Clock().Awake()}
}

// takeNow has the next look take up the file as it is, without waiting or doubting that it is whole.
func (w *rulesWatcher) takeNow() {
	w.latest = w.read()
	w.latest.signalled = true
}

// look reads the file, takes it up if it is ready, and stores the status. What fails is tried again
// by the next look.
func (w *rulesWatcher) look(ctx context.Context) {
	if now := w.read(); !now.sameAs(w.latest) {
		w.latest = now
	}
	if !w.latest.done && w.settled() {
		if err := w.takeUp(ctx); err != nil {
			w.reportProblem(ctx, err)
		}
	}
	w.storeStatus(ctx)
}

func (w *rulesWatcher) settled() bool {
	wait := settle
	if len(w.latest.document) < len(w.document) {
		wait = LongestSettle
	}
	return w.latest.signalled || w.store.Clock().Awake()-w.latest.seenAt >= wait
}

// takeUp gives the gate the rules of the latest version, or says why not.
func (w *rulesWatcher) takeUp(ctx context.Context) error {
	file := w.started.Home.ConfigFile()
	if !w.latest.signalled && openForWriting(file) {
		return fmt.Errorf("a program still has %s open for writing", file)
	}
	// A save that had stalled may have ended just before that check.
	if !w.read().sameAs(w.latest) {
		return nil
	}
	next, err := w.compile()
	if err != nil {
		w.latest.done = true
		return err
	}

	digest := next.Policy.Outline().Digest()
	if digest == w.status.Digest && !w.unsure {
		w.gate.SetPolicy(next.Policy) // the same rules, but perhaps more files to keep private
	} else {
		err := w.gate.ReloadRules(ctx, w.rules, next.Policy)
		w.unsure = err != nil
		if err != nil {
			return fmt.Errorf("%w; the gate keeps trying", err)
		}
		w.status.Since = w.store.Clock().Now()
	}
	w.latest.done = true
	w.rules = next.Policy
	w.document = w.latest.document
	w.status = RunningRules{URL: w.status.URL, Digest: digest, Count: next.Rules, Since: w.status.Since, NeedRestart: next.NeedRestart}

	w.log.InfoContext(ctx, "reloaded the rules", "rules", next.Rules, "digest", digest)
	if len(next.NeedRestart) > 0 {
		w.log.WarnContext(ctx, "other changes need a restart", "keys", strings.Join(next.NeedRestart, ", "))
	}
	return nil
}

// compile reads the rules of the latest version. Its errors last for as long as that version does.
func (w *rulesWatcher) compile() (config.Reloaded, error) {
	if w.latest.err != nil {
		return config.Reloaded{}, w.latest.err
	}
	next, err := w.started.Reload(w.latest.document)
	if err != nil {
		return next, err
	}
	changesRules := next.Policy.Outline().Digest() != w.status.Digest
	if changesRules && !w.latest.signalled && config.CutShort(w.latest.document, w.document) {
		return next, fmt.Errorf("%s is empty, or has lost the end of a section, as when a save fails; "+
			"if it is as you want it, add a comment at its end, such as \"# end\"", w.started.Home.ConfigFile())
	}
	return next, nil
}

// reportProblem logs a problem once for each version of the file, and at each signal.
func (w *rulesWatcher) reportProblem(ctx context.Context, problem error) {
	document := config.DigestOf(w.latest.document)
	isNew := problem.Error() != w.status.Problem || document != w.status.Document
	if isNew || w.latest.done {
		for cause := range strings.SplitSeq(problem.Error(), "\n") {
			w.log.ErrorContext(ctx, "the rules were not reloaded, and the old ones stay", "cause", cause)
		}
	}
	w.status.Problem = problem.Error()
	w.status.Document = document
}

// storeStatus leaves the status for `doctor`, if it has changed.
func (w *rulesWatcher) storeStatus(ctx context.Context) {
	note, _ := json.Marshal(w.status) // text, numbers and a time always encode
	if string(note) == w.noted {
		return
	}
	s := w.store
	if err := s.SetNote(ctx, runningRulesNote(s, w.started), string(note)); err == nil {
		w.noted = string(note)
	}
}
