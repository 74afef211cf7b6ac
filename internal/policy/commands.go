package policy

import (
	"slices"
	"strings"

	"github.com/assent/assent/internal/policy/shell"
)

// innerSpace stands for a space inside an argument, so that only a wildcard matches it.
const innerSpace = "\x1f"

// commandGlob is a pattern over one simple command.
type commandGlob struct {
	written []glob // as written, and without a final " *"
	loose   []glob // those, and other ways to write them
	lowered []glob // those, by lowerWords
}

func newCommandGlob(text, userHome string) (commandGlob, error) {
	g, err := newGlob(strings.Join(strings.Fields(text), " "))
	if err != nil {
		return commandGlob{}, err
	}
	c := commandGlob{written: []glob{g}}
	if bare, ok := strings.CutSuffix(string(g), " "+string(shell.Any)); ok {
		c.written = append(c.written, glob(bare))
	}
	home := strings.NewReplacer(" ~", " "+userHome, "$HOME", userHome, `"`, "", `'`, "")
	for _, g := range c.written {
		name, _, _ := strings.Cut(string(g), " ")
		program := shell.Program(name)
		if strings.Contains(name, "/") && shell.HasWildcard(program) { // "./scripts/*" is not every program
			program = name
		}
		c.loose = append(c.loose, g, glob(program+home.Replace(string(g[len(name):]))))
	}
	c.loose = slices.Compact(c.loose)
	for _, g := range c.loose {
		c.lowered = append(c.lowered, glob(lowerWords(string(g))))
	}
	return c, nil
}

// matchesExactly reports whether the glob matches the command word for word.
func (c commandGlob) matchesExactly(p *part) bool {
	return slices.ContainsFunc(c.written, func(g glob) bool { return g.matches(p.line) }) || string(c.written[0]) == p.Text
}

// mayMatch tells whether the glob matches the command, or anything that it could turn out to be.
func (c commandGlob) mayMatch(p *part) certainty {
	meets := func(g glob, reading string) certainty {
		switch {
		case g.matches(reading):
			return yes
		case p.dynamic && p.Unreadable == "" && overlap(string(g), reading, ' '):
			return possibly
		}
		return no
	}
	best := no
	for i, reading := range p.readings {
		for j, g := range c.loose {
			best = max(best, meets(g, reading))
			hasCapitals := c.lowered[j] != g || p.lowered[i] != reading
			if hasCapitals {
				best = max(best, meets(c.lowered[j], p.lowered[i]))
			}
		}
	}
	return best
}

// Bounds on the places that are tried for a subcommand after options, and on their bytes.
const (
	maxReadings = 64
	maxReread   = 256 << 10
)

// setReadings writes the command out for allow rules, and in each way that deny and ask rules read it.
func (p *part) setReadings() {
	var exact, args, present []string
	for i, w := range p.Words {
		exact = append(exact, strings.ReplaceAll(w.Text, " ", innerSpace))
		p.dynamic = p.dynamic || shell.HasWildcard(w.Text)
		text := w.Text
		if text == string(shell.Star) {
			text = string(shell.Any)
		}
		if i > 0 {
			args = append(args, text)
			if !w.Splits || text != string(shell.Any) {
				present = append(present, text)
			}
		}
	}
	p.line = strings.Join(exact, " ")
	read := func(name string, args []string) {
		if reading := strings.Join(append([]string{name}, args...), " "); !slices.Contains(p.readings, reading) {
			p.readings = append(p.readings, reading)
			p.lowered = append(p.lowered, lowerWords(reading))
		}
	}
	program := shell.Program(p.Words[0].Text)
	read(p.Words[0].Text, args)
	read(program, args)
	read(program, present)
	for _, words := range shell.Equivalents(p.Words) {
		read(shell.Program(words[0].Text), args[len(args)+1-len(words):])
	}
	// In "git -C dir push", the subcommand comes after options, any of which may have a value.
	isOption := func(i int) bool { return i >= 0 && strings.HasPrefix(args[i], "-") }
	for i := 1; i < len(args) && isOption(0) && (isOption(i-1) || isOption(i-2)); i++ {
		if len(p.readings) >= maxReadings || (!isOption(i) && (len(p.readings)-2)*len(p.line) > maxReread) {
			p.Unreadable = shell.TooComplex
			break
		}
		if !isOption(i) {
			read(program, args[i:])
		}
	}
}
