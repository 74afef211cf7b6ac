package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/server"
	"github.com/assent/assent/internal/util/console"
)

// checkRules checks the rules in the file.
func (d *doctor) checkRules() {
	if _, err := d.config.Policy(); err != nil {
		d.fail("rules", "%v", err)
		return
	}
	d.ok("rules", "%s", RuleSummary(d.config))
	if copied, _ := d.config.CopiedStarter(); len(copied) > 0 {
		d.note("rules", "%d of them are an old copy of the starter rules, which asks far more often and gets no fixes. "+
			"Replace it with `assent policy upgrade`", len(copied))
	}
	if d.store != nil {
		for _, gap := range ApproverGaps(d.config, d.store.LastDirectory()) {
			d.note("rules", "%s", gap)
		}
	}
}

// checkRunningRules compares the rules that the home's own gate runs with those in the file.
func (d *doctor) checkRunningRules(ctx context.Context) {
	const subject = "rules in use"
	if d.store == nil {
		return
	}
	running, err := server.ReadRunningRules(ctx, d.store, d.config)
	if err != nil {
		d.fail(subject, "cannot tell which rules the gate runs: %v", err)
		return
	}
	if !d.GateAnswers(ctx, cmp.Or(running.URL, d.config.URL())) {
		return
	}
	wanted := "" // for a file whose rules are not valid
	if rules, err := d.config.Policy(); err == nil {
		wanted = rules.Outline().Digest()
	}
	running, err = d.awaitRules(ctx, wanted)
	if err != nil {
		d.fail(subject, "cannot tell which rules the gate runs: %v", err)
		return
	}
	described := fmt.Sprintf("%d in all, with the digest %s, since %s", running.Count, running.Digest, console.LocalTime(running.Since))
	file := d.config.Home.ConfigFile()
	switch {
	case running.Digest == "":
		d.fail(subject, "the gate at %s has not said which rules it runs. If it is an older version, restart it", d.config.URL())
	case running.Digest == wanted:
		d.ok(subject, "as in the file: %s", described)
	case wanted == "":
		d.fail(subject, "the gate keeps its old rules until %s is valid: %s", file, described)
	case running.Problem != "":
		d.fail(subject, "the gate keeps its old rules (%s), because %s", described, running.Problem)
	default:
		d.fail(subject, "the gate's rules (%s) are not those in %s. See its log, or restart it", described, file)
	}
	if len(running.NeedRestart) > 0 {
		d.note(subject, "restart the gate to apply the change to %s", strings.Join(running.NeedRestart, ", "))
	}
}

// awaitRules gives the gate the time that it needs to take up a file that was just saved, and
// returns what it runs then. With no digest to wait for, it returns at once.
func (d *doctor) awaitRules(ctx context.Context, digest string) (server.RunningRules, error) {
	patience := time.After(2 * server.LongestSettle)
	for {
		running, err := server.ReadRunningRules(ctx, d.store, d.config)
		if err != nil {
			return running, err
		}
		turnedDown := running.Problem != "" && running.Document == d.config.DocumentDigest()
		if digest == "" || running.Digest == digest || turnedDown {
			return running, nil
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-patience:
			return running, nil
		case <-ctx.Done():
			return running, ctx.Err()
		}
	}
}

// RuleSummary counts the rules, and names the defaults.
func RuleSummary(c *config.Config) string {
	effect := cmp.Or(c.Effect, policy.Ask)
	return fmt.Sprintf("%d in all; when none matches, %s, and in a hook, %s", len(c.AllRules()), effect, cmp.Or(c.HookEffect, effect))
}
