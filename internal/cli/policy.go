package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/agent/hook/userfile"
	"github.com/assent/assent/internal/cli/doctor"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/server"
	"github.com/assent/assent/internal/store"
)

func (a *app) policyCommand() *cobra.Command {
	return parent("policy", "Write, check and try the rules", "  assent policy init\n  assent policy check",
		a.policyInitCommand(), a.policyUpgradeCommand(), a.policyCheckCommand(), a.policyExplainCommand())
}

func (a *app) policyInitCommand() *cobra.Command {
	var onlyPrint bool
	cmd := &cobra.Command{
		Use: "init", Short: "Turn on the starter rules for coding agents", Args: takes(),
		Long: "Turn on the starter rules, which ship inside the program. Everything else in assent.toml stays\n" +
			"as it is. A file that already has rules is left alone.",
		Example: "  assent policy init\n  assent policy init --print",
		RunE: func(*cobra.Command, []string) error {
			if onlyPrint {
				_, err := fmt.Print(policy.Starter())
				return err
			}
			c, err := a.Config()
			if err != nil {
				return err
			}
			c, err = c.WithStarter()
			if err != nil {
				return err
			}
			if err := c.Home.Create(); err != nil {
				return err
			}
			if err := userfile.Replace(c.Home.ConfigFile(), c.Document()); err != nil {
				return err
			}
			say("Turned on the starter rules in %s: %s.", redact.Line(c.Home.ConfigFile()), doctor.RuleSummary(c))
			say("A gate that is running takes them up within a few seconds.")
			return nil
		},
	}
	cmd.Flags().BoolVar(&onlyPrint, "print", false, "print the starter rules, and change no file")
	return cmd
}

func (a *app) policyUpgradeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "upgrade", Short: "Replace an old copy of the starter rules with the built-in ones", Args: takes(),
		Long:    "Take an old copy of the starter rules out of assent.toml, and turn on those that ship inside the program.\nRules that you edited or added stay.",
		Example: "  assent policy upgrade",
		RunE: func(*cobra.Command, []string) error {
			old, err := a.Config()
			if err != nil {
				return err
			}
			c, err := old.WithoutCopiedStarter()
			if err != nil {
				return err
			}
			err = userfile.Replace(c.Home.ConfigFile(), c.Document())
			if err != nil {
				return err
			}
			unchanged, edited := old.CopiedStarter()
			say("Replaced %d old starter rules in %s. The rules now: %s.", len(unchanged), redact.Line(c.Home.ConfigFile()), doctor.RuleSummary(c))
			if len(edited) > 0 {
				say("Kept what you edited: %s. The built-in rules apply too, unless you name them in starter.skip.", strings.Join(edited, ", "))
			}
			a.tell("Run `assent hook install AGENT` again, to give each agent the sandbox.")
			return nil
		},
	}
}

func (a *app) policyCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use: "check", Short: "Check the rules in assent.toml", Example: "  assent policy check", Args: takes(),
		Long: "Name the line of every mistake in assent.toml, and exit with 1 if there is any. The gate need\n" +
			"not be running.\n\n" +
			"If the home has a database, also warn of rules that cannot work.\n\n" +
			"- An approver is not enrolled, is an auditor, or lacks the rule's project.\n" +
			"- A quorum cannot be met.\n" +
			"- No token or request has the rule's agent or project.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := a.Config()
			if err != nil {
				return err
			}
			if _, err := c.Policy(); err != nil {
				return err
			}
			say("The rules are valid: %s.", doctor.RuleSummary(c))
			return a.warnOfNames(cmd.Context(), c)
		},
	}
}

// warnOfNames compares the people, agents and projects in the rules and callbacks with the database, if there is one.
func (a *app) warnOfNames(ctx context.Context, c *config.Config) error {
	hasNames := func(r policy.Rule) bool { return len(r.Approvers)+len(r.EscalateTo)+len(r.Agent)+len(r.Project) > 0 }
	if len(c.Approvers) == 0 && len(c.Callbacks) == 0 && !slices.ContainsFunc(c.Rules, hasNames) {
		return nil
	}
	s, err := server.OpenStore(ctx, c)
	if err != nil {
		if !errors.Is(err, store.ErrMissing) {
			a.advise("the approvers, agents and projects were not checked: " + err.Error())
		}
		return nil
	}
	unused, err := doctor.UnusedNames(ctx, c, s)
	if err != nil {
		a.advise("the agents and projects were not all checked: " + err.Error())
	}
	for _, warning := range slices.Concat(doctor.ApproverGaps(c, s.LastDirectory()), unused) {
		a.advise(warning)
	}
	return s.Close()
}
