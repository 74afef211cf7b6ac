package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// afterCd is a piece of the script that runs only if a cd before it worked, as in "cd a && b".
type afterCd struct {
	start, end uint     // offsets in the source
	dirs       []string // every directory that it may run in
}

// locateStatement notes where a statement of the outermost script is, and how much depends on its success.
func (r *reader) locateStatement(s *syntax.Stmt) {
	if r.nesting > 0 {
		return
	}
	r.offset = s.Pos().Offset()
	chain, isList := s.Cmd.(*syntax.BinaryCmd)
	if !isList || chain.Op != syntax.AndStmt || s.Negated {
		return
	}
	end, guards := r.dependentsEnd[s]
	if guards {
		r.dependentsEnd[chain.Y] = end
	} else {
		end = s.End().Offset()
	}
	r.dependentsEnd[chain.X] = end
}

// currentDirs lists the directories that the current statement may run in.
func (r *reader) currentDirs() []string {
	for _, s := range slices.Backward(r.afterCds) {
		if s.start <= r.offset && r.offset < s.end {
			return s.dirs
		}
	}
	return r.dirs
}

// enterDir notes that the script may go on in another directory, and returns what that may be.
func (r *reader) enterDir(name string) (entered []string) {
	for _, from := range r.currentDirs() {
		to := "/" + string(Any)
		hasRoom := r.spend(0, len(from)+len(name))
		if hasRoom && len(r.dirs) < maxDirs {
			to = r.resolve(from, name)
		}
		entered = withNew(entered, to)
		r.dirs = withNew(r.dirs, to)
	}
	for i, s := range r.afterCds {
		if r.offset < s.end {
			r.afterCds[i].dirs = withNew(s.dirs, entered...)
		}
	}
	return entered
}

// withNew adds to a list of directories, and leaves the given slice as it is.
func withNew(dirs []string, more ...string) []string {
	for _, dir := range more {
		if !slices.Contains(dirs, dir) {
			dirs = append(slices.Clip(dirs), dir)
		}
	}
	return dirs
}

// changeDirectory follows cd, pushd or popd, and reports whether the script may now be somewhere else.
func (r *reader) changeDirectory(name string, args []Word, stmt *syntax.Stmt) (moved bool) {
	_, rest := wrapper{}.leadingOptions(args)
	target := string(Any)
	switch {
	case name == "popd":
		return true
	case name == "cd" && len(args) == 0:
		target = r.variable("HOME")
	case len(rest) == 1:
		target = rest[0].Text
	}
	before := r.currentDirs()
	entered := r.enterDir(target)
	end, guards := r.dependentsEnd[stmt]
	if guards && name == "cd" && r.nesting == 0 && !stmt.Negated && len(r.afterCds) < maxDirs {
		r.afterCds = append(r.afterCds, afterCd{start: stmt.End().Offset(), end: end, dirs: entered})
	}
	return !slices.Equal(before, entered)
}
