package shell

import (
	"slices"
	"strings"
)

// runnerOf splits a command such as `npx vercel` or `python -m pip` into what finds a program, and
// that program's command. The second is empty if an option hides it.
func runnerOf(words []Word) (runner, inner []Word) {
	program := strings.TrimRight(Program(words[0].Text), "0123456789.")
	const twoWords = "uv/run poetry/run pipenv/run pdm/run bundle/exec npm/exec pnpm/exec pnpm/dlx yarn/dlx python/-m"
	switch {
	case isAmong(program, "npx uvx bunx"):
		return words[:1], withoutLeadingOptions(words[1:])
	case len(words) > 1 && isAmong(program+"/"+words[1].Text, twoWords):
		return words[:2], withoutLeadingOptions(words[2:])
	}
	return nil, nil
}

// Equivalents lists other commands that this one amounts to: `pip install` for `python3.12 -m pip install`.
func Equivalents(words []Word) (commands [][]Word) {
	for len(words) > 0 && len(commands) < maxNesting {
		program := Program(words[0].Text)
		bare, _, _ := strings.Cut(strings.TrimRight(program, "0123456789."), "@")
		switch _, inner := runnerOf(words); {
		case len(inner) > 0:
			words = inner
		case bare != program && (strings.Contains(program, "@") || isAmong(bare, "python pip")) && bare != "":
			words = append([]Word{{Text: bare}}, words[1:]...)
		case program == "cargo" && len(words) > 1 && strings.HasPrefix(words[1].Text, "+"):
			words = slices.Delete(slices.Clone(words), 1, 2)
		default:
			return commands
		}
		commands = append(commands, words)
	}
	return commands
}

// withoutLeadingOptions skips the options that are known to take no value. After any other, nothing is left.
func withoutLeadingOptions(args []Word) []Word {
	for len(args) > 0 && isOption(args[0].Text) {
		if !isAmong(args[0].Text, "-- -y --yes -q --quiet --frozen --locked --no-sync") {
			return nil
		}
		args = args[1:]
	}
	return args
}
