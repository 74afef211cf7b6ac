package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/assent/assent/internal/agent/disk"
	"github.com/assent/assent/internal/policy"
)

const approversKey = "defaults.approvers"

const wantOthers = `a name in quotes, or a list such as ["ana", "group:ops"], or "anyone"`

const wantPatterns = `a pattern in quotes, or a list of them, such as `

func ruleKeys(prefix string, r *policy.Rule) []key {
	return []key{
		text(prefix+"name", &r.Name, asIs, "a name in quotes"),
		list(prefix+"tool", &r.Tool, asIs, wantPatterns+`["Bash", "mcp__*"]`),
		list(prefix+"agent", &r.Agent, asIs, wantPatterns+`["deploy-*"]`),
		list(prefix+"project", &r.Project, asIs, wantPatterns+`["shop"]`),
		list(prefix+"command", &r.Command, asIs, wantPatterns+`["git push *"]`),
		list(prefix+"path", &r.Path, asIs, wantPatterns+`["**/.env"]`),
		list(prefix+"access", &r.Access, asIs, `"read", "contents", "write" or "delete", or a list of them`),
		list(prefix+"does", &r.Does, asIs, `"look", "edit", "discard" or "change", or a list of them`),
		// An empty condition would be no condition, and widen the rule.
		typed(prefix+"when", &r.When, filled, `a condition in quotes, such as 'args.amount > 100'`),
		oneOf(prefix+"effect", &r.Effect, policy.Allow, policy.Sandbox, policy.Ask, policy.Deny, policy.Pass),
		boolean(prefix+"confine", &r.Confine),
		optional(prefix+"guess", &r.Guess),
		list(prefix+"approvers", &r.Approvers, asIs, `a name in quotes, or a list such as ["initiator", "ana", "group:ops"]`),
		count(prefix+"quorum", &r.Quorum),
		boolean(prefix+"exclude_initiator", &r.ExcludeInitiator),
		optional(prefix+"always", &r.Always),
		duration(prefix+"expires", &r.Expires),
		duration(prefix+"escalate_after", &r.EscalateAfter),
		list(prefix+"escalate_to", &r.EscalateTo, asIs, wantOthers),
	}
}

func (c *Config) readRules(value any) (mistakes []mistake) {
	const shape = "is a list of sections; start each rule with [[rules]], in double brackets, on a line of its own"
	tables, isList := value.([]any)
	if !isList {
		return []mistake{{"rules", shape}}
	}
	c.Rules = make([]policy.Rule, len(tables))
	for i, entry := range tables {
		table, isTable := entry.(map[string]any)
		if !isTable {
			return []mistake{{"rules", shape}}
		}
		prefix := rulePath(i, "")
		mistakes = append(mistakes, apply(table, prefix, append(ruleKeys(prefix, &c.Rules[i]), c.keys()...))...)
	}
	return mistakes
}

func rulePath(index int, key string) string {
	return "rules" + entryMark + strconv.Itoa(index) + "." + key
}

// Policy compiles the rules. Its error gives the line of every mistake. Load leaves this out, since
// most commands have no use for it.
func (c *Config) Policy() (*policy.Policy, error) { return c.compile(c.PrivateFiles()) }

func (c *Config) compile(private []string) (*policy.Policy, error) {
	err := c.report(append(c.unknownSkips(), c.wrongApprovers()...))
	if err != nil {
		return nil, err
	}
	compiled, err := policy.Compile(c.AllRules(), policy.Options{
		Effect: c.Effect, HookEffect: c.HookEffect, Home: string(c.Home), Hidden: c.Sandbox.Hide,
		Protected: withRealPaths(append(private, string(c.Home))), Approvers: c.Approvers, Expires: c.Expires,
	})
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return compiled, err
	}
	var mistakes []mistake
	for _, problem := range joined.Unwrap() {
		wrong, ok := errors.AsType[*policy.RuleError](problem)
		if !ok {
			return nil, err
		}
		mistakes = append(mistakes, mistake{rulePath(wrong.Index, wrong.Key), "is wrong: " + wrong.Problem})
	}
	return nil, c.report(mistakes)
}

// wrongApprovers finds the mistakes in defaults.approvers.
func (c *Config) wrongApprovers() (mistakes []mistake) {
	if c.Approvers != nil && len(c.Approvers) == 0 {
		return []mistake{{approversKey, "is empty; name people or a group, or remove it to let any approver decide"}}
	}
	for _, entry := range c.Approvers {
		if err := policy.CheckOthers(entry); err != nil {
			mistakes = append(mistakes, mistake{approversKey, fmt.Sprintf("is wrong: %.40q %v", entry, err)})
		}
	}
	return mistakes
}

// ApproversLine is the line of assent.toml that holds defaults.approvers.
func (c *Config) ApproversLine() int { return locate(c.document)(approversKey) }

// withRealPaths adds where each of the gate's files really is, since a hook reports that of a call's.
func withRealPaths(files []string) []string {
	for _, name := range files {
		if filepath.IsAbs(name) && disk.RealPath(name) != name {
			files = append(files, disk.RealPath(name))
		}
	}
	return files
}

// RuleLine is the line of assent.toml that holds one key of a rule, or else the rule's first line.
func (c *Config) RuleLine(index int, key string) int { return locate(c.document)(rulePath(index, key)) }

// PrivateFiles are the gate's own files, which may lie outside the home. Some are empty, or do not exist.
func (c *Config) PrivateFiles() []string {
	files := append(c.ChatSecretFiles(), c.TLS.KeyFile, c.TLS.CertFile)
	if !isPostgres(c.Database) {
		for suffix := range strings.SplitSeq(",-wal,-shm,-journal,.lock", ",") {
			files = append(files, c.Database+suffix)
		}
	}
	return append(files, c.SigningSecretFiles()...)
}
