package redact

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// collect keeps the secrets of an argument, and notes how its expansions are used.
func (w *walker) collect(arg *argument, in surroundings) {
	w.found = append(w.found, arg.secrets()...)
	around := map[int]secret{} // by piece
	for _, s := range arg.found {
		first, end := arg.overlapping(span{s.parts[0].start, s.parts[len(s.parts)-1].end})
		for i := first; i < end; i++ {
			if arg.pieces[i].expansion != nil {
				around[i] = s
			}
		}
	}
	for i, p := range arg.pieces {
		if p.expansion == nil {
			continue
		}
		s, isSecret := around[i]
		how := arg.use
		switch {
		case arg.isCode:
			how = inSecret // at least: the second shell has noted the rest
		case how == asCode:
		case isSecret && p.quoted && p.in.end == len(arg.text) && !hasSpace(arg.text) && !s.inURL:
			how = asSecret
		case isSecret:
			how = inSecret
		case isPartOfPlace(arg.text, p.in):
			how = max(how, asPlace)
		}
		w.expansion(p.expansion, how, slices.Concat(arg.targets, s.variables), arg.isCode, in)
	}
}

// expansion notes one use of a variable or of a command's output, which goes on into targets.
func (w *walker) expansion(part syntax.WordPart, how use, targets []string, isCode bool, in surroundings) {
	switch part := part.(type) {
	case *syntax.ParamExp:
		w.parameter(part, how, targets, in)
	case *syntax.CmdSubst:
		w.isUnsure = w.isUnsure || part.Backquotes
		if isCode {
			how = asCode
		}
		w.substitution(part.Stmts, how, targets, in)
	case *syntax.ProcSubst:
		w.substitution(part.Stmts, max(how, asData), targets, in)
	case *syntax.ArithmExp:
		w.arithmetic(part)
	}
}

func (w *walker) substitution(statements []*syntax.Stmt, how use, targets []string, in surroundings) {
	switch how {
	case asCode, asPlace:
		in.output = sink{kind: toCode}
	case asSecret, inSecret:
		in.output = sink{kind: toSecret, variables: targets}
	default:
		w.usage.note(substituted, asData)
		in.output = sink{kind: toProgram, variables: append(slices.Clip(targets), substituted)}
	}
	for _, statement := range statements {
		w.statement(statement, in)
	}
}

func (w *walker) parameter(p *syntax.ParamExp, how use, targets []string, in surroundings) {
	hasDefault := p.Exp != nil && p.Exp.Op >= syntax.AlternateUnset && p.Exp.Op <= syntax.AssignUnsetOrNull
	w.modifiers(p, hasDefault)
	if p.Param == nil || p.Excl || p.Exp != nil && p.Exp.Op == syntax.OtherParamOps {
		w.usage.readsUnnamed, w.usage.runsOutput = true, true
		return
	}
	name := p.Param.Value
	if name == "*" || all(name, isDigit) {
		name = arguments
	}
	if name == "BASH_COMMAND" || name == "BASH_EXECUTION_STRING" {
		w.usage.readsUnnamed = true
	}
	isCut := p.Slice != nil || p.Repl != nil || p.Exp != nil && !hasDefault
	switch {
	case p.Length:
		return
	case isCut && (how >= asData || includesVariable(targets)):
		how = asCode
	}
	w.usage.note(name, how)
	w.usage.noteCopy(name, targets)
	if hasDefault { // ${PASSWORD:-x}
		fallback := argumentOf(w.source, p.Exp.Word, unquoted)
		w.value(fallback, 0, name, never)
		w.collect(fallback, in)
	}
}

// arithmetic notes each name in an expression, which a shell evaluates as code.
func (w *walker) arithmetic(expression syntax.Node) {
	syntax.Walk(expression, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Lit:
			w.usage.note(node.Value, asCode)
		case *syntax.ParamExp:
			w.sliceBounds(node) // which the walk leaves out
		}
		return true
	})
}

func (w *walker) sliceBounds(p *syntax.ParamExp) {
	if p.Slice == nil {
		return
	}
	for _, bound := range []syntax.ArithmExpr{p.Slice.Offset, p.Slice.Length} {
		if bound != nil {
			w.arithmetic(bound)
		}
	}
}

// modifiers notes what stands in an expansion's index, bounds or patterns, all of which may run code.
func (w *walker) modifiers(p *syntax.ParamExp, hasDefault bool) {
	w.sliceBounds(p)
	if p.Index != nil {
		w.arithmetic(p.Index)
	}
	var patterns []*syntax.Word
	if p.Repl != nil {
		patterns = append(patterns, p.Repl.Orig, p.Repl.With)
	}
	if p.Exp != nil && !hasDefault {
		patterns = append(patterns, p.Exp.Word)
	}
	for _, pattern := range patterns {
		if pattern != nil {
			w.arithmetic(pattern)
		}
	}
}
