package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// isOwnVariable recognises, by its lower case, a variable that is a script's own. The environment's
// are in capitals, but for a few that change what programs or zsh do.
func isOwnVariable(name string) bool {
	if name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" || name[0] < 'a' {
		return false
	}
	isSpecial := strings.HasSuffix(name, "path") || strings.HasSuffix(name, "proxy") || strings.HasPrefix(name, "npm_") ||
		isAmong(name, "commands functions aliases options prompt histchars")
	return !isSpecial
}

// setsOnlyOwnVariables recognises assignments such as count=$(ls | wc -l), which change no later command.
func (r *reader) setsOnlyOwnVariables(assigns []*syntax.Assign) bool {
	return len(assigns) > 0 && !slices.ContainsFunc(assigns, func(a *syntax.Assign) bool {
		isSimple := a.Name != nil && a.Index == nil && a.Array == nil && a.Value != nil
		return !isSimple || !isOwnVariable(a.Name.Value) || !r.expandsOnlyOwnValues(a.Value)
	})
}

// expandsOnlyOwnValues reports whether words hold nothing of the environment: only text, the script's
// own variables, and the output of commands, which are judged by themselves.
func (r *reader) expandsOnlyOwnValues(words ...*syntax.Word) bool {
	own := true
	for _, word := range words {
		syntax.Walk(word, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.CmdSubst:
				return false
			case *syntax.ParamExp:
				own = own && node.Param != nil && !node.Excl && (slices.Contains(r.ownVariables, node.Param.Value) || node.Param.Value == "?")
			case *syntax.ArithmExp:
				own = false
			}
			return true
		})
	}
	return own
}
