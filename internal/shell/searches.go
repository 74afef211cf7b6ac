package shell

import (
	"slices"
	"strings"

	"github.com/assent/assent/internal/toolcall"
)

func grepUsage(args []Word) usage {
	given := grammar{
		valued: "ABCDdefm",
		long:   "after-context before-context context devices directories regexp file max-count include exclude exclude-dir exclude-from label",
	}.sort(args)
	u := searchUsage(args, given, "-A -B -C -D -d -e -m --after-context --before-context --context --regexp --max-count "+
		"--include --exclude --exclude-dir --label")
	if !given.mayHave("-r -R -d --recursive --dereference-recursive --directories") {
		return u
	}
	u.search = &toolcall.Search{FollowsLinks: given.mayHave("-R -S --dereference-recursive")}
	for _, folder := range given.given("--exclude-dir") {
		u.search.Not = append(u.search.Not, folder.value+"/")
	}
	// With both kinds of filter, or an abbreviated one, their order decides what is read.
	filters := slices.DeleteFunc(slices.Clone(given.options), func(o argument) bool { return !o.mayBe("--include --exclude-from") })
	included, excluded := given.given("--include"), given.given("--exclude")
	if len(included) == len(filters) {
		u.search.Only = valuesOf(included)
	} else if len(excluded) == len(filters) {
		u.search.Not = append(u.search.Not, valuesOf(excluded)...)
	}
	return u
}

func ripgrepUsage(args []Word) usage {
	given := grammar{
		valued: "ABCEMTdefgjmrt",
		long:   "after-context before-context context regexp file glob iglob max-count max-depth replace type type-not",
	}.sort(args)
	u := searchUsage(args, given, "-A -B -C -E -M -T -d -e -g -j -m -r -t --after-context --before-context --context --regexp "+
		"--glob --iglob --max-count --max-depth --replace --type --type-not")
	if given.has("--pre --hostname-bin -z --search-zip") { // these run programs
		u.does = ""
	}
	u.namesOnly = given.has("--files")
	seesIgnored := slices.ContainsFunc(given.options, func(o argument) bool {
		return o.name == "-u" || o.name == "--unrestricted" || strings.Contains(o.name, "ignore-") || o.name == "--no-ignore"
	})
	seesHidden := given.has("-u --unrestricted -. --hidden -t --type --type-add") // a type can name a hidden file
	u.search = &toolcall.Search{SkipsIgnored: !seesIgnored, SkipsHidden: !seesHidden, FollowsLinks: given.has("-L --follow")}
	for _, pattern := range valuesOf(given.given("-g --glob --iglob")) {
		if excluded, isException := strings.CutPrefix(pattern, "!"); isException {
			u.search.Not = append(u.search.Not, excluded, strings.TrimSuffix(excluded, "/")+"/")
		} else {
			u.search.Only, u.search.Not = append(u.search.Only, pattern), nil // a later glob beats an earlier
		}
	}
	return u
}

// searchUsage leaves out a search's pattern, and the values of the options that take text.
func searchUsage(args []Word, given arguments, textOptions string) usage {
	text := given.given(textOptions)
	files := len(given.operands)
	if files > 0 && !given.mayHave("-e -f --regexp --files") {
		text = append(text, given.operands[0])
		files--
	}
	// An option that is not known may have taken one of the operands for its value.
	unknownOption := slices.ContainsFunc(given.options, func(o argument) bool { return isLong(o) && o.value == "" })
	here := files == 0 || (unknownOption && !slices.ContainsFunc(given.operands[len(given.operands)-1:], isPathLike))
	return usage{paths: without(args, text...), access: toolcall.AccessRead, does: Look, searchesHere: here}
}

func isPathLike(operand argument) bool { return strings.HasSuffix(operand.value, "/") }

func valuesOf(list []argument) []string {
	var values []string
	for _, a := range list {
		values = append(values, a.value)
	}
	return values
}

// findUsage takes find's own arguments, without the commands that it runs.
func findUsage(args []Word) usage {
	words := texts(args)
	holds := func(list string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return isAmong(word, list) })
	}
	u := usage{paths: withoutPruned(args), access: toolcall.AccessRead, namesOnly: true, does: Look}
	switch {
	case holds("-delete"):
		return usage{paths: u.paths, access: toolcall.AccessDelete}
	case holds("-fprint -fprint0 -fprintf -fls -files0-from"):
		return usage{paths: u.paths}
	}
	// The search counts only if some other command reads the files that are found.
	u.search = &toolcall.Search{FollowsLinks: holds("-L -follow")}
	u.searchesHere = len(words) == 0 || isOption(words[0]) || words[0] == "(" || words[0] == "!"
	alternatives := 1
	for i, word := range words {
		negated := i > 0 && isAmong(words[i-1], "! -not")
		if isAmong(word, "-name -iname") && !negated && i+1 < len(words) {
			u.search.Only = append(u.search.Only, words[i+1])
		} else if isAmong(word, "-o -or ,") {
			alternatives++
		}
	}
	if len(u.search.Only) != alternatives || holds("-prune") { // some alternative takes any name
		u.search.Only = nil
	}
	return u
}

// withoutPruned drops the patterns that tell find what to leave alone.
func withoutPruned(args []Word) []Word {
	at := func(i int) string {
		if i < 0 || i >= len(args) {
			return ""
		}
		return args[i].Text
	}
	var kept []Word
	for i, arg := range args {
		pruned := isAmong(at(i-1), "-path -name") && (isAmong(at(i-2), "-not !") || at(i+1) == "-prune")
		if arg.Splits || !pruned {
			kept = append(kept, arg)
		}
	}
	return kept
}
