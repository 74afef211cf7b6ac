// Package shell takes a command line apart into everything that it may run and every file that it
// names, without running anything or looking at any file.
package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/assent/assent/internal/policy/toolcall"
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
	Cwd  string            // absolute
	Dir  string            // where the call asks to start instead, if anywhere
	Vars map[string]string // variables with known values; HOME also gives "~"
	// Windows says that a backslash which quotes keep in a path separates its folders.
	Windows bool
	Input   string // the standard input of the whole line, if it is known
}

// Part is one thing to judge: a simple command, a file redirection, or what could not be read.
type Part struct {
	Text  string // for people
	Words []Word // empty unless it is a command
	Files []File
	// Literal says that the part means just what it says: it has no expansion, assignment or
	// wrapper, and nothing else in the script changes the directory, variables or commands.
	Literal bool
	// Plain is the same, but it forgives what can be followed: globs, braces, "~" and changes of directory.
	Plain bool
	Does  Action
	Dirs  []string // every directory that it may run in
	// Unreadable says why the part might do anything. It is empty for most.
	Unreadable string

	operands     []File // with relative paths
	changesState bool
}

// Parse reads a command line as Bash would.
func Parse(line string, env Env) []Part {
	r := newReader(env)
	r.readScript(line)
	return r.finish()
}

// ParseArgv reads one program with its arguments.
func ParseArgv(argv []string, env Env) []Part {
	r := newReader(env)
	words := make([]Word, min(len(argv), maxItems+1))
	for i := range words {
		words[i] = Word{Text: argv[i], Literal: !HasWildcard(argv[i])}
	}
	r.readCommand(words, Display(strings.Join(argv, " ")), true, nil)
	return r.finish()
}

type reader struct {
	env               Env
	parts             []Part
	dirs              []string // every directory that the script may be in so far
	ownVariables      []string // that the script has set for itself
	afterCds          []afterCd
	dependentsEnd     map[*syntax.Stmt]uint // for a statement before &&, where what depends on it ends
	offset            uint                  // of the statement being walked, in the outermost script
	source            string                // of the script being walked
	piped             map[*syntax.Stmt]*syntax.Stmt
	nesting           int
	bytes, items      int
	stateChanges      int
	followedChanges   int  // how many of those leave a part plain
	dirChanges        int  // how many of those are changes of directory
	usedKnownVariable bool // a value from Env.Vars was used
	usedKnownOutput   bool // the output of a command was taken to be known
	definesCommands   bool // a function may stand in for that command
	mayReassignKnown  bool // one of them may be given another
	repeats           bool // loops and functions run commands out of the written order

	findsInputRunners bool // programs other than shells count toward runsInput too
	runsInput         bool // some command takes instructions from the standard input of the whole line
}

func newReader(env Env) *reader {
	r := &reader{env: env, dirs: []string{env.Cwd}, dependentsEnd: map[*syntax.Stmt]uint{}, piped: map[*syntax.Stmt]*syntax.Stmt{}}
	if env.Dir != "" {
		r.dirs[0] = r.resolve(env.Cwd, r.expandHome(env.Dir))
	}
	if r.dirs[0] != env.Cwd { // as if the script began with a cd
		r.stateChanges++
		r.dirChanges++
		r.followedChanges++
	}
	return r
}

// spend reports whether there is room for this much more work.
func (r *reader) spend(items, bytes int) bool {
	r.items += items
	r.bytes += bytes
	if r.items > maxItems || r.bytes > maxBytes {
		r.addUnreadable(TooComplex)
		return false
	}
	return true
}

func (r *reader) add(p Part) {
	p.Dirs = r.currentDirs()
	p.Literal = p.Literal && r.nesting == 0
	p.Plain = p.Plain && r.nesting == 0
	if p.changesState {
		r.stateChanges++
	}
	r.parts = append(r.parts, p)
}

func (r *reader) addUnreadable(why string) {
	for i := len(r.parts) - 1; i >= 0 && r.parts[i].Unreadable != ""; i-- {
		if r.parts[i].Unreadable == why {
			return
		}
	}
	r.add(Part{Text: "(" + why + ")", Unreadable: why})
}

// nest runs read for what a wrapper or a string of code holds.
func (r *reader) nest(read func()) {
	if r.nesting == maxNesting {
		r.addUnreadable(TooComplex)
		return
	}
	r.nesting++
	read()
	r.nesting--
}

// readCode reads a word that a shell will run.
func (r *reader) readCode(text string) {
	if HasWildcard(text) {
		r.addUnreadable(DynamicCode)
		text = strings.NewReplacer(string(Any), "${_}", string(Star), "*", string(One), "?").Replace(text)
	}
	r.nest(func() { r.readScript(text) })
}

// finish works out what depends on the whole script: which parts are literal, and where they run.
func (r *reader) finish() []Part {
	if r.usedKnownVariable && r.mayReassignKnown {
		r.addUnreadable(Rebound)
	}
	if r.usedKnownOutput && r.definesCommands {
		r.addUnreadable(DynamicCode)
	}
	r.items, r.bytes = 0, 0
	r.readListedNames()
	for i := range len(r.parts) {
		p := r.parts[i]
		if r.stateChanges > 1 || (r.stateChanges == 1 && !p.changesState) {
			p.Literal = false
		}
		p.Plain = p.Plain && r.stateChanges == r.followedChanges
		if r.repeats {
			p.Dirs = r.dirs
			p.Plain = p.Plain && r.dirChanges == 0 // a loop can go up any number of folders
		}
		for _, operand := range p.operands {
			p.Files = r.appendResolved(p.Files, operand, p.Dirs)
		}
		r.parts[i] = p
	}
	return r.parts
}

// readListedNames counts the files that a script lists or prints as read, if it also reads some
// file whose name is only known when it runs, as in `ls | xargs cat` or `cat $(echo a)`.
func (r *reader) readListedNames() {
	readsUnknown := func(f File) bool {
		return f.Access == toolcall.AccessRead && !f.NamesOnly && HasUnknown(f.Path)
	}
	if !slices.ContainsFunc(r.parts, func(p Part) bool { return slices.ContainsFunc(p.operands, readsUnknown) }) {
		return
	}
	for i := range r.parts {
		p := &r.parts[i]
		for j := range p.operands {
			p.operands[j].NamesOnly = false
		}
		if len(p.Words) > 0 && isAmong(Program(p.Words[0].Text), "echo printf") {
			for _, word := range p.Words[1:] {
				p.operands = append(p.operands, File{Path: word.Text, Access: toolcall.AccessRead, Vague: true})
			}
		}
	}
}

func (r *reader) appendResolved(files []File, operand File, dirs []string) []File {
	name := operand.Path
	for _, dir := range dirs {
		if !r.spend(1, len(dir)+len(name)) {
			break
		}
		operand.Path, operand.Uncleaned = r.resolve(dir, name), toolcall.Uncleaned(dir, name)
		files = append(files, operand)
		if strings.HasPrefix(name, "/") {
			break
		}
	}
	return files
}

func (r *reader) resolve(dir, name string) string {
	if strings.HasPrefix(name, "~") { // a quoted one, since the others are expanded by now
		name = "./" + name
	}
	if r.env.Windows {
		name = toolcall.FromWindows(name)
	}
	resolved := toolcall.Resolve(dir, name)
	if HasUnknown(dir+name) && !HasUnknown(resolved) { // as in $X/..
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
