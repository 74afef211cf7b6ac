// Package shell takes a command line apart into everything that it may run and every file that it
// names, without running anything or looking at any file.
package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/assent/assent/internal/toolcall"
)

// Bounds on the work for one command line. Whatever lies past one is reported as TooComplex.
const (
	maxSource  = 256 << 10 // bytes of one script
	maxBytes   = 1 << 20   // bytes of all scripts, words and paths together
	maxItems   = 20_000    // words and paths
	maxNesting = 16        // wrappers and scripts inside one another
	maxDepth   = 1000      // levels of syntax
	maxFrames  = 2000      // the parser's stack
	maxBraces  = 1024      // words from one brace expansion
	maxDirs    = 16        // directories that a script may be in
)

// Why a part of a script cannot be read. None quotes the script.
const (
	DoesNotParse = "the command does not parse"
	DynamicName  = "a command's name is a variable or another expansion"
	DynamicCode  = "it runs shell code that is only known when it runs"
	TooComplex   = "the command is too long or too deeply nested to check"
	Rebound      = "it may change what ~, $HOME or $PWD stands for"
	OpenComment  = "a comment ends in a backslash, which shells read in different ways"
	UnclearEnd   = "shells may disagree on where a here-document or a backquote ends"
	BrokenPatch  = "the patch cannot be read"
)

// Env is what is known about where a script starts.
type Env struct {
	Cwd   string            // absolute
	Dir   string            // where the call asks to start instead, if anywhere
	Vars  map[string]string // variables with known values; HOME also gives "~"
	Input string            // the standard input of the whole line, if it is known
}

// Part is one thing to judge: a simple command, a file redirection, or what could not be read.
type Part struct {
	Text  string // for people
	Words []Word // empty unless it is a command
	Files []File
	// Literal says that the part means just what it says: it has no expansion, assignment or
	// wrapper, and nothing else in the script changes the directory, variables or commands.
	Literal bool
	// Unreadable says why the part might do anything. It is empty for most.
	Unreadable string

	operands     []operand
	dirs         int // how many of the reader's directories were known here
	changesState bool
}

// Parse reads a command line as Bash would.
func Parse(line string, env Env) []Part {
	r := newReader(env)
	r.script(line)
	return r.finish()
}

// ParseArgv reads one program with its arguments.
func ParseArgv(argv []string, env Env) []Part {
	r := newReader(env)
	words := make([]Word, min(len(argv), maxItems+1))
	for i := range words {
		words[i] = Word{Text: argv[i], Literal: !HasWildcard(argv[i])}
	}
	r.command(words, Display(strings.Join(argv, " ")), true, nil)
	return r.finish()
}

type reader struct {
	env          Env
	parts        []Part
	dirs         []string // every directory that the script may be in so far
	source       string   // of the script being walked
	piped        map[*syntax.Stmt]*syntax.Stmt
	nesting      int
	bytes, items int
	stateChanges int
	trusted      bool // a value from Env.Vars was used
	rebound      bool // one of them may be given another
	repeats      bool // loops and functions run commands out of the written order

	findsInputRunners bool // programs other than shells count toward runsInput too
	runsInput         bool // some command takes instructions from the standard input of the whole line
}

func newReader(env Env) *reader {
	r := &reader{env: env, dirs: []string{env.Cwd}}
	if env.Dir != "" {
		if r.dirs[0] = r.resolve(env.Cwd, r.expandHome(env.Dir)); r.dirs[0] != env.Cwd {
			r.stateChanges++
		}
	}
	return r
}

// spend reports whether there is room for this much more work.
func (r *reader) spend(items, bytes int) bool {
	r.items += items
	r.bytes += bytes
	if r.items > maxItems || r.bytes > maxBytes {
		r.unreadable(TooComplex)
		return false
	}
	return true
}

func (r *reader) add(p Part) {
	p.dirs = len(r.dirs)
	p.Literal = p.Literal && r.nesting == 0
	if p.changesState {
		r.stateChanges++
	}
	r.parts = append(r.parts, p)
}

func (r *reader) unreadable(why string) {
	for i := len(r.parts) - 1; i >= 0 && r.parts[i].Unreadable != ""; i-- {
		if r.parts[i].Unreadable == why {
			return
		}
	}
	r.add(Part{Text: "(" + why + ")", Unreadable: why})
}

// inside runs read for what a wrapper or a string of code holds.
func (r *reader) inside(read func()) {
	if r.nesting == maxNesting {
		r.unreadable(TooComplex)
		return
	}
	r.nesting++
	read()
	r.nesting--
}

// code reads a word that a shell will run.
func (r *reader) code(text string) {
	if HasWildcard(text) {
		r.unreadable(DynamicCode)
		text = strings.NewReplacer(string(Any), "${_}", string(Star), "*", string(One), "?").Replace(text)
	}
	r.inside(func() { r.script(text) })
}

// finish settles what depends on the whole script: which parts are literal, and where they run.
func (r *reader) finish() []Part {
	if r.trusted && r.rebound {
		r.unreadable(Rebound)
	}
	r.items, r.bytes = 0, 0
	for i := range len(r.parts) {
		p := r.parts[i]
		if r.stateChanges > 1 || (r.stateChanges == 1 && !p.changesState) {
			p.Literal = false
		}
		if r.repeats {
			p.dirs = len(r.dirs)
		}
		for _, o := range p.operands {
			p.Files = r.locate(p.Files, o, r.dirs[:p.dirs])
		}
		r.parts[i] = p
	}
	return r.parts
}

func (r *reader) locate(files []File, o operand, dirs []string) []File {
	for _, dir := range dirs {
		if !r.spend(1, len(dir)+len(o.name)) {
			break
		}
		files = append(files, File{Path: r.resolve(dir, o.name), Access: o.access, Tree: o.tree, Implied: o.implied})
		if strings.HasPrefix(o.name, "/") {
			break
		}
	}
	return files
}

func (r *reader) resolve(dir, name string) string {
	if strings.HasPrefix(name, "~") { // a quoted one, since the others are expanded by now
		name = "./" + name
	}
	resolved := toolcall.Resolve(dir, name)
	if strings.IndexByte(dir+name, Any) >= 0 && strings.IndexByte(resolved, Any) < 0 { // as in $X/..
		return "/" + string(Any) + resolved
	}
	return resolved
}

func (r *reader) expandHome(name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		return r.variable("HOME") + name[1:]
	}
	return name
}

// enter notes that the script may go on in another directory, and reports whether it is a new one.
func (r *reader) enter(name string) (moved bool) {
	for _, from := range r.dirs {
		if !r.spend(0, len(from)+len(name)) {
			return true
		}
		to := r.resolve(from, name)
		moved = moved || to != from
		if len(r.dirs) >= maxDirs {
			to = "/" + string(Any)
		}
		if !slices.Contains(r.dirs, to) {
			r.dirs = append(r.dirs, to)
		}
	}
	return moved
}
