package shell

import (
	"slices"
	"strings"

	"github.com/assent/assent/internal/policy/toolcall"
)

func grepUsage(args []Word) usage {
	const text = "after-context before-context context regexp max-count include exclude exclude-dir label binary-files group-separator"
	g := grammar{valued: "ABCDdefm", long: text + " devices directories file exclude-from"}
	given := g.parse(args)
	u := searchUsage(args, g, "-A -B -C -D -d -e -m"+strings.ReplaceAll(" "+text, " ", " --"))
	if !given.mayHave("-r -R -d --recursive --dereference-recursive --directories") {
		return u
	}
	u.search = &toolcall.Search{FollowsLinks: given.mayHave("-R -S --dereference-recursive")}
	for _, folder := range given.given("--exclude-dir") {
		u.search.Not = append(u.search.Not, folder.value+"/")
	}
	// A file that no filter names is left out only if the first of them is --include.
	filters := slices.DeleteFunc(slices.Clone(given.options), func(o argument) bool { return !o.mayBe("--include --exclude-from") })
	included, excluded := given.given("--include"), given.given("--exclude")
	switch {
	case len(included)+len(excluded) != len(filters): // one is abbreviated, or in a file
	case len(included) == 0:
		u.search.Not = append(u.search.Not, valuesOf(excluded)...)
	case filters[0].name == "--include":
		u.search.Only = valuesOf(included)
	}
	return u
}

func ripgrepUsage(args []Word) usage {
	const text = "after-context before-context context regexp glob iglob max-count max-depth maxdepth replace type type-not color colors " +
		"context-separator dfa-size-limit encoding engine field-context-separator field-match-separator generate hyperlink-format max-columns " +
		"max-filesize path-separator pre-glob regex-size-limit sort sortr threads type-add type-clear"
	g := grammar{valued: "ABCEMTdefgjmrt", long: text + " file ignore-file pre hostname-bin"}
	given := g.parse(args)
	u := searchUsage(args, g, "-A -B -C -E -M -T -d -e -g -j -m -r -t"+strings.ReplaceAll(" "+text, " ", " --"))
	if given.has("--pre --hostname-bin -z --search-zip") { // these run programs
		u.does = ""
	}
	u.namesOnly = given.has("--files")
	seesIgnored := slices.ContainsFunc(given.options, func(o argument) bool {
		return o.name == "-u" || o.name == "--unrestricted" || strings.HasPrefix(o.name, "--no-ignore") || o.name == "--ignore-file"
	})
	seesHidden := given.has("-u --unrestricted -. --hidden -t --type --type-add") // a type can name a hidden file
	u.search = &toolcall.Search{SkipsIgnored: !seesIgnored, SkipsHidden: !seesHidden, FollowsLinks: given.has("-L --follow")}
	for _, pattern := range valuesOf(slices.Concat(given.given("-g --glob"), given.given("--iglob"))) {
		if excluded, isException := strings.CutPrefix(pattern, "!"); isException {
			u.search.Not = append(u.search.Not, excluded, strings.TrimSuffix(excluded, "/")+"/")
		} else {
			u.search.Only, u.search.Not = append(u.search.Only, pattern), nil // a later glob beats an earlier
		}
	}
	return u
}

// searchUsage is the usage of grep or rg. Its paths leave out the pattern, and the values of the options that take text.
func searchUsage(args []Word, g grammar, textOptions string) usage {
	given := g.parse(args)
	text := given.given(textOptions)
	files := len(given.operands)
	if files > 0 && !given.mayHave("-e -f --regexp --files") {
		text = append(text, given.operands[0])
		files--
	}
	// An abbreviated option may have taken what seems to be an operand for its value.
	valued := strings.ReplaceAll(" "+g.long, " ", " --")
	unclear := slices.ContainsFunc(given.options, func(o argument) bool { return o.mayBe(valued) && !isAmong(o.name, valued) })
	return usage{paths: wordsWithout(args, text...), access: toolcall.AccessRead, does: Look, searchesHere: files == 0 || unclear}
}

func valuesOf(list []argument) []string {
	var values []string
	for _, a := range list {
		values = append(values, a.value)
	}
	return values
}

// findUsage is the usage of find's own arguments, without the commands that it runs.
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
