package shell

import (
	"slices"
	"strings"
)

// ghKind is the kind of a gh command. All that only read share one, since agents look at a pull request in many ways.
func ghKind(args []Word) string {
	kind := subcommands(args, 2)
	if len(args) > 0 && args[0].Text == "api" {
		kind = apiKind(args)
	}
	noun, verb, _ := strings.Cut(kind, " ")
	given := grammar{valued: "Rq", long: "repo jq"}.parse(args)
	// A repository may be given as HOST/OWNER/NAME.
	elsewhere := slices.ContainsFunc(slices.Concat(given.given("-R --repo"), given.operands), func(a argument) bool {
		host, _, isPath := strings.Cut(a.value, "/")
		return isPath && strings.Contains(host, ".") && (a.name != "" || noun == "repo")
	})
	switch {
	case elsewhere || noun == "auth" || slices.ContainsFunc(valuesOf(given.given("-q --jq")), filterReadsMore):
		return ""
	case kind == "api GET", isAmong(noun, "pr issue run repo release workflow") && isAmong(verb, "view list diff checks status") && !given.has("-w --web"):
		return "(read-only)"
	}
	return kind
}

// apiKind tells a `gh api` that reads from one that sends.
func apiKind(args []Word) string {
	given := grammar{valued: "XfFHqtp", long: "method field raw-field header jq template input"}.parse(args)
	switch {
	case given.has("--hostname -H --header") || given.operand(1) == "graphql":
		return ""
	case given.has("-X --method"):
		method := strings.ToUpper(strings.Join(valuesOf(given.given("-X --method")), " "))
		if !isAmong(method, "GET POST") { // the others replace or delete
			return ""
		}
		return "api " + method
	case given.has("-f -F --field --raw-field --input"):
		return "api POST"
	}
	return "api GET"
}
