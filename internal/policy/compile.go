package policy

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy/shell"
	"github.com/assent/assent/internal/policy/toolcall"
)

// RuleError is a mistake in one key of one rule.
type RuleError struct {
	Index   int    // in the list given to Compile, from 0
	Key     string // as in assent.toml
	Problem string
}

func (e *RuleError) Error() string {
	return fmt.Sprintf("rule %d: %s: %s", e.Index+1, e.Key, e.Problem)
}

// rule is a Rule made ready to match.
type rule struct {
	Rule
	tools, agents, projects []nameGlob
	commands, notCommands   []commandGlob
	paths, notPaths         []pathGlob
	when                    *condition
	note                    string // why a built-in rule exists
}

// restricts reports whether the rule asks or denies. Such a rule matches whatever a call might mean.
func (r *rule) restricts() bool { return r.Effect == Ask || r.Effect == Deny }

func (r *rule) requirement() approval.Requirement {
	return approval.Requirement{
		Rule: r.Name, Approvers: slices.Clone(r.Approvers), Quorum: r.Quorum,
		ExcludeInitiator: r.ExcludeInitiator, NoAlways: r.forbidsGrants(),
		EscalateAfter: api.Duration(r.EscalateAfter), EscalateTo: slices.Clone(r.EscalateTo),
	}
}

// Compile checks the rules and prepares them. Its error joins a *RuleError for every mistake in them.
func Compile(rules []Rule, o Options) (*Policy, error) {
	p := &Policy{effect: cmp.Or(o.Effect, Ask), approvers: slices.Clone(o.Approvers), userHome: o.UserHome}
	p.hookEffect = cmp.Or(o.HookEffect, p.effect)
	if p.effect.strictness() == 0 || p.effect == Pass {
		return nil, fmt.Errorf("the default effect is %q; use allow, sandbox, ask or deny", p.effect)
	}
	if p.hookEffect.strictness() == 0 {
		return nil, fmt.Errorf("the default hook effect is %q; use allow, sandbox, pass, ask or deny", p.hookEffect)
	}
	if p.userHome == "" {
		p.userHome, _ = os.UserHomeDir() // a service may have none
	}
	p.userHome = absoluteOr(p.userHome, unknownHome)
	if err := p.setBuiltins(o); err != nil {
		return nil, err
	}

	c := compiler{userHome: p.userHome, expires: cmp.Or(o.Expires, DefaultExpires)}
	named := map[string]bool{}
	for index, source := range rules {
		c.index = index
		r := c.compileRule(source)
		if named[r.Name] && source.Name != "" {
			c.fail("name", "another rule is named %q; give each its own name", r.Name)
		}
		if !named[r.Name] {
			p.rules = append(p.rules, r)
		}
		named[r.Name] = true
	}
	if len(c.problems) > 0 {
		return nil, errors.Join(c.problems...)
	}
	return p, nil
}

func (p *Policy) setBuiltins(o Options) error {
	var private []string
	for _, name := range append([]string{o.Home}, o.Protected...) {
		if name == "" {
			continue
		}
		absolute, err := filepath.Abs(name)
		if err != nil {
			return fmt.Errorf("find %s: %w", name, err)
		}
		private = append(private, absolute)
	}
	p.builtins = newBuiltins(private, o.Hidden)
	return nil
}

type compiler struct {
	userHome   string
	expires    time.Duration // of a rule that sets none
	index      int
	conditions conditions
	problems   []error
}

func (c *compiler) fail(key, format string, args ...any) {
	c.problems = append(c.problems, &RuleError{Index: c.index, Key: key, Problem: fmt.Sprintf(format, args...)})
}

func (c *compiler) compileRule(source Rule) *rule {
	r := &rule{Rule: source}
	if r.Name == "" {
		r.Name = nameFor(source)
	} else if err := approval.CheckLabel("the name", r.Name, approval.MaxName); err != nil {
		c.fail("name", "%v", err)
	} else if strings.HasPrefix(strings.ToLower(r.Name), builtinPrefix) {
		c.fail("name", "names that start with %q are taken; choose another", builtinPrefix)
	}
	if r.Effect == "" {
		c.fail("effect", "the rule has no effect; set it to allow, ask or deny")
	} else if r.Effect.strictness() == 0 {
		c.fail("effect", "%q is not an effect; use allow, sandbox, ask, deny or pass", r.Effect)
	}
	r.tools = compileEach(c, "tool", r.Tool, newNameGlob)
	r.agents = compileEach(c, "agent", r.Agent, newNameGlob)
	r.projects = compileEach(c, "project", r.Project, newNameGlob)
	r.commands, r.notCommands = compileWithExceptions(c, "command", r.withTrimmedSpellings(r.Command), func(text string) (commandGlob, error) {
		return newCommandGlob(text, c.userHome)
	})
	r.paths, r.notPaths = compileWithExceptions(c, "path", r.withTrimmedSpellings(r.Path), func(text string) (pathGlob, error) {
		g, err := newPathGlob(text)
		if err == nil && g.up > 0 && !r.restricts() {
			err = errors.New("leaves the project, which this effect does not permit; write an absolute path")
		}
		return g, err
	})
	compileEach(c, "access", r.Access, func(text string) (toolcall.Access, error) {
		if a := toolcall.Access(text); a == toolcall.AccessRead || a == toolcall.AccessWrite || a == toolcall.AccessDelete || a == accessContents {
			return a, nil
		}
		return "", errors.New("is not a kind of access; use read, contents, write or delete")
	})
	compileEach(c, "does", r.Does, func(text string) (shell.Action, error) {
		action := shell.Action(text)
		if !slices.Contains([]shell.Action{shell.Look, shell.Edit, shell.Discard, actionChange}, action) {
			return "", errors.New("is not an action; use look, edit, discard or change")
		}
		return action, nil
	})
	if r.Confine && r.Effect != Allow {
		c.fail("confine", `only a rule with effect = "allow" takes this key; remove it`)
	}
	if r.Guess != nil && r.Effect != Ask {
		c.fail("guess", `only a rule with effect = "ask" takes this key; remove it`)
	}
	if r.When != "" {
		when, err := c.conditions.compile(r.When)
		if err != nil {
			c.fail("when", "%v", err)
		}
		r.when = when
	}
	c.checkAuthority(source)
	return r
}

// compileEach compiles the entries of one key.
func compileEach[T any](c *compiler, key string, texts []string, compile func(string) (T, error)) []T {
	if texts != nil && len(texts) == 0 {
		c.fail(key, "the list is empty; add an entry, or remove the key to match everything")
	}
	var list []T
	for _, text := range texts {
		if strings.TrimSpace(text) == "" {
			c.fail(key, "an entry is empty; remove it")
		} else if entry, err := compile(text); err != nil {
			c.fail(key, "%q %v", text, err)
		} else {
			list = append(list, entry)
		}
	}
	return list
}

func compileWithExceptions[T any](c *compiler, key string, texts []string, compile func(string) (T, error)) (globs, exceptions []T) {
	isException := func(text string) bool { return strings.HasPrefix(text, "!") }
	var excepted []string
	for _, text := range texts {
		if isException(text) {
			excepted = append(excepted, text[1:])
		}
	}
	if len(texts) > 0 && len(excepted) == len(texts) {
		c.fail(key, "every entry is an exception; add one that says what the rule matches")
		return nil, nil
	}
	return compileEach(c, key, slices.DeleteFunc(slices.Clone(texts), isException), compile), compileEach(c, key, excepted, compile)
}

// nameFor names a rule after what it says, because grants remember rules by name.
func nameFor(r Rule) string {
	sum := hashOf(r)
	return fmt.Sprintf("%s-%x", r.Effect, sum[:5])
}

// hashOf covers every key of a rule but its name and effect. Stored grants depend on this form.
func hashOf(r Rule) [sha256.Size]byte {
	keys := fmt.Appendf(nil, "%q %q %q %q %q %q %q %q %d %t %t %d", r.Tool, r.Agent, r.Project, r.Command, r.Path,
		r.Access, r.When, r.Approvers, r.Quorum, r.ExcludeInitiator, r.Always != nil && !*r.Always, r.Expires)
	if r.Does != nil || r.Confine || r.Guess != nil {
		keys = fmt.Appendf(keys, " %q %t %t", r.Does, r.Confine, r.Guess == nil || *r.Guess)
	}
	if r.EscalateTo != nil {
		keys = fmt.Appendf(keys, " escalate %d %q", r.EscalateAfter, r.EscalateTo)
	}
	return sha256.Sum256(keys)
}
