package redact

import (
	"maps"
	"slices"
	"strings"
)

// use is what a call does with a variable, from the most harmless to the least.
type use uint8

const (
	unused   use = iota
	asSecret     // the whole of a password: mysql -p"$X"
	inSecret     // a password within other text: "Authorization: Bearer $X"
	onScreen     // it is only printed
	asData       // an argument of which nothing is known
	asPlace      // a host or a path, or a part of one
	asCode       // a program or code, or something that one may be cut out of
)

// Variables that stand for other ways in which a value gets around.
const (
	arguments    = "@"   // of a function or a script
	lastArgument = "_"   // of the previous command
	substituted  = "$()" // what is printed into another command's argument
	filePrefix   = "<"   // before the name of a file
)

// usage is what all the strings of one call tell about the variables in each of them.
type usage struct {
	uses    map[string]use      // by name, in capitals, since Windows ignores case
	sources map[string][]string // the variables that went into each variable
	unread  []string            // texts that are no shell, and may name variables all the same

	runsOutput   bool // it runs text that it reads or builds: eval "$(cat f)", env | sh
	readsUnnamed bool // it may read a variable without naming it: printenv, ${!x}
}

func (u *usage) note(variable string, how use) {
	variable = strings.ToUpper(variable)
	if u.uses == nil {
		u.uses = map[string]use{}
	}
	u.uses[variable] = max(u.uses[variable], how)
}

// noteCopy records that one variable's value goes into others.
func (u *usage) noteCopy(source string, targets []string) {
	if u.sources == nil {
		u.sources = map[string][]string{}
	}
	for _, target := range targets {
		target = strings.ToUpper(target)
		u.sources[target] = append(u.sources[target], strings.ToUpper(source))
	}
}

// propagate gives each variable the worst use of any that it was copied into. It runs once the whole call has been read.
func (u *usage) propagate() {
	for _, text := range u.unread {
		u.noteMentions(text)
	}
	u.unread = nil
	changed := slices.Collect(maps.Keys(u.uses))
	for len(changed) > 0 {
		target := changed[len(changed)-1]
		changed = changed[:len(changed)-1]
		for _, source := range u.sources[target] {
			if u.uses[source] < u.uses[target] {
				u.uses[source] = u.uses[target]
				changed = append(changed, source)
			}
		}
	}
}

// maskable drops the secrets that the call could turn into a program, a host or a path.
func (u *usage) maskable(found []secret) []secret {
	return slices.DeleteFunc(found, func(s secret) bool { return !u.mayMask(s) })
}

func (u *usage) mayMask(s secret) bool {
	how := unused
	for _, variable := range s.variables {
		how = max(how, u.uses[strings.ToUpper(variable)])
	}
	if s.unnamed && how != asSecret && how != inSecret {
		return false
	}
	isKept := !s.private && includesVariable(s.variables)
	switch {
	case isKept && u.runsOutput && u.readsUnnamed:
		return false
	case isKept && u.runsOutput && how != asSecret && how != inSecret, isKept && u.readsUnnamed:
		how = max(how, asData)
	}
	switch {
	case how == unused:
		return true
	case how == asCode, hasSpace(s.value), encodesText(s.value):
		return false
	case how == asSecret, s.inURL:
		return true
	case how == inSecret:
		return isInert(s.value)
	}
	return how <= asData && isInert(s.value) && strengthOf(s.value) == credential && !couldBeLocation(s.value)
}

// includesVariable reports whether there is a name other than $_, which every command's last argument goes into.
func includesVariable(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return name != lastArgument })
}

// noteMentions records the variables that a text in any language reads: $X, ${X}, %X%, !X!,
// $env:X, and env.X or getenv("X") in a script.
func (u *usage) noteMentions(s string) {
	if containsAny(s, "${!", "${(P)", "/environ") {
		u.readsUnnamed = true
	}
	for i := 0; i < len(s); i++ {
		if !isIdent(s[i]) {
			continue
		}
		name := span{i, skip(s, i, isIdent)}
		whole, isRead := mentionAround(s, name)
		if isRead {
			u.note(name.of(s), useInText(s, whole))
		}
		i = name.end
	}
}

// mentionAround returns the whole of the expansion that reads a name, if there is one.
func mentionAround(s string, name span) (whole span, isRead bool) {
	before, sign, next := s[:name.start], at(s, name.start-1), at(s, name.end)
	switch {
	case sign == '$':
		return span{name.start - 1, name.end}, !equalsAny(name.of(s), "env")
	case oneOf(sign, "%!") && next == sign:
		return span{name.start - 1, name.end + 1}, true
	case endsIn(before, "${", "$("):
		return span{name.start - 2, min(len(s), name.end+1)}, true
	case endsIn(before, "$env:", "$Env:", "$ENV:"):
		return span{name.start - len("$env:"), name.end}, true
	case oneOf(sign, ".[{\"'"):
		const longestOpening = 4
		opening := skipBack(before, name.start, func(c byte) bool { return oneOf(c, `.[({"'\`) })
		isShort := name.start-opening <= longestOpening
		return name, isShort && endsIn(before[:opening], "env", "Env", "ENV", "environ", "ENVIRON", "environ.get")
	}
	return name, false
}

// useInText guesses the use of an expansion from the characters around it.
func useInText(s string, where span) use {
	lead := skipBack(s, where.start, func(c byte) bool { return isBlank(c) || c == '"' })
	following := skip(s, where.end, isBlank)
	previousWord := s[skipBack(s, lead, isName):lead]
	startsCommand := lead == 0 || oneOf(s[lead-1], "\n;&|`") || endsIn(s[:lead], "$(")
	switch {
	case at(s, following) == '=' && at(s, following+1) != '=':
		return unused // PowerShell and PHP assign so
	case startsCommand, roleOf(previousWord) == evaluator, roleOf(previousWord) == shell, roleOf(previousWord) == wrapper:
		return asCode
	case at(s, where.start-1) == ':' && at(s, where.end) == '@':
		return inSecret
	case isPartOfPlace(s, where), roleOf(previousWord) == actor, roleOf(previousWord) == remote, roleOf(previousWord) == fetcher:
		return asPlace
	}
	return asData
}

// isPartOfPlace reports whether the characters around a span make it a piece of a host or a path.
func isPartOfPlace(s string, where span) bool {
	before, after := at(s, where.start-1), at(s, where.end)
	isVariableOfScript := before == '.' && endsIn(s[:where.start], "env.")
	return oneOf(before, `/\@.`) && !isVariableOfScript || after == '/' || after == '.' && isAlnum(at(s, where.end+1)) && !isVariableOfScript
}
