package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/look"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/policy/toolcall"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/console"
)

// explanation is what `policy explain --json` prints.
type explanation struct {
	Effect       policy.Effect          `json:"effect"`
	Rules        []string               `json:"rules"`
	ByDefault    bool                   `json:"by_default"`
	Notes        []string               `json:"notes,omitempty"`
	Requirements []approval.Requirement `json:"requirements,omitempty"`
	Expires      api.Duration           `json:"expires,omitempty"`
	Parts        []policy.Part          `json:"parts,omitempty"`
}

func (a *app) policyExplainCommand() *cobra.Command {
	var call policy.Call
	var args, at string
	var asJSON, noSandbox bool
	cmd := &cobra.Command{
		Use: "explain --tool TOOL --args JSON", Short: "Show what the rules make of a call", Args: takes(),
		Long: "Show what the rules in assent.toml make of a call, and why. Nothing is asked or run, and the\n" +
			"gate need not be running. Grants, a pause and recent denials are left out.",
		Example: `  assent policy explain --tool Bash --args '{"command": "git push"}' --hook`,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if call.Tool == "" {
				return usageError(cmd, errors.New("--tool is missing"))
			}
			if !jsontext.Value(args).IsValid() {
				return usageError(cmd, errors.New(`--args is not valid JSON, or names a key twice; write it as '{"command": "ls"}'`))
			}
			call.Now, err = timeToTry(at)
			if err != nil {
				return usageError(cmd, err)
			}
			call.Cwd, err = absoluteDir(call.Cwd)
			if err != nil {
				return err
			}
			call.Root, err = absoluteDir(cmp.Or(call.Root, call.Cwd))
			if err != nil {
				return err
			}
			call.Args, call.CanPass = []byte(args), call.Hook
			if call.Hook {
				call.Sandbox.Ready = !noSandbox
				call.Disk = look.ThisMachine("").At(call, "").Disk
			}
			e, err := a.explain(call)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(e)
			}
			return e.print()
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&call.Tool, "tool", "", "the name of the `TOOL`, such as Bash, shell or Edit")
	flags.StringVar(&args, "args", "{}", "its arguments, as `JSON`")
	flags.StringVar(&call.Cwd, "cwd", "", "the agent's working `DIR` (default: this one)")
	flags.StringVar(&call.Root, "root", "", "the `DIR` that the agent was started in (default: --cwd)")
	flags.StringVar(&call.Agent, "agent", "default", "the agent's `NAME`")
	flags.StringVar(&call.Project, "project", "", "the call's `PROJECT`")
	flags.StringVar(&call.Initiator, "initiator", "", "the `PERSON` who asked for it")
	flags.StringVar(&at, "at", "", "the `TIME` that \"now\" is to the rules, such as 2030-03-29T18:30:00+01:00 (default: the present)")
	flags.BoolVar(&call.Hook, "hook", false, "judge it as a coding agent's call, by defaults.hook_effect and what is on this disk")
	flags.BoolVar(&noSandbox, "no-sandbox", false, "with --hook, judge it for an agent that has no sandbox")
	flags.BoolVar(&asJSON, "json", false, "print JSON: effect, rules, by_default, and any notes, requirements, expires and parts")
	return cmd
}

// timeToTry reads --at. It needs an offset, since the rules' zones need not be this machine's.
func timeToTry(text string) (time.Time, error) {
	if text == "" {
		return time.Now(), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		at, err := time.Parse(layout, strings.Replace(text, " ", "T", 1))
		if err == nil {
			return at, nil
		}
	}
	return time.Time{}, errors.New("--at needs a date, a time and an offset, such as 2030-03-29T18:30+01:00, or with Z for UTC")
}

// absoluteDir resolves a relative path. One from any system's root stays, since the agent may be elsewhere.
func absoluteDir(dir string) (string, error) {
	if strings.HasPrefix(dir, "/") || toolcall.IsWindows(dir) {
		return dir, nil
	}
	return filepath.Abs(dir)
}

func (a *app) explain(call policy.Call) (explanation, error) {
	c, err := a.Config()
	if err != nil {
		return explanation{}, err
	}
	rules, err := c.Policy()
	if err != nil {
		return explanation{}, err
	}
	v := rules.Judge(call)
	e := explanation{Effect: v.Effect, Rules: append([]string{}, v.Rules...), ByDefault: v.ByDefault, Notes: v.Notes, Requirements: v.Requirements}
	if v.Effect == policy.Ask {
		e.Expires = api.Duration(v.Lifetime(cmp.Or(c.Expires, gate.DefaultExpires)))
	}
	for _, part := range v.Parts {
		part.Text, _ = redact.Text(part.Text)
		part.Rules = append([]string{}, part.Rules...)
		e.Parts = append(e.Parts, part)
	}
	return e, nil
}

func (e explanation) print() error {
	by := "default"
	if len(e.Rules) > 0 {
		by = approval.NameRules(e.Rules)
		if e.ByDefault {
			by += " and the default"
		}
	}
	say("%s, by %s", e.Effect, redact.Line(by))
	for _, note := range e.Notes {
		say("Why: %s", redact.Line(note))
	}
	for _, q := range e.Requirements {
		say("Needs: %s", redact.Line(describeRequirement(q)))
		if len(q.EscalateTo) > 0 {
			say("  %s", redact.Line(describeEscalation(q, e.Expires)))
		}
	}
	if e.Expires > 0 {
		say("Expires after %s", card.Remaining(time.Duration(e.Expires)))
	}
	if len(e.Parts) < 2 {
		return nil
	}
	parts := listing[policy.Part]{header: "EFFECT\tRULES\tPART", row: func(p policy.Part) []string {
		return safe(string(p.Effect), cmp.Or(strings.Join(p.Rules, ", "), "(default)"), p.Text)
	}}
	say("")
	return parts.print(e.Parts)
}

func describeEscalation(q approval.Requirement, expires api.Duration) string {
	what := strings.Join(q.EscalateTo, ", ") + " after " + card.Remaining(time.Duration(q.EscalateAfter))
	if q.EscalateAfter >= expires {
		return "Would escalate to " + what + ", but another rule or the default makes it expire first"
	}
	return "Escalates to " + what
}

func describeRequirement(q approval.Requirement) string {
	who := "the initiator, or with none, anyone"
	if len(q.Approvers) > 0 {
		who = fmt.Sprintf("%d of %s", q.Needs(), strings.Join(q.Approvers, ", "))
	} else if q.ExcludeInitiator {
		who = "anyone"
	}
	if q.DefaultApprovers {
		who += " (defaults.approvers, as there is no initiator)"
	}
	if q.ExcludeInitiator {
		who += ", but not the initiator"
	}
	if q.Unsure {
		return who + ", since rule " + q.Rule + " may apply"
	}
	return who + console.Labelled(", for rule ", q.Rule)
}
