package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/assent/assent/internal/policy/toolcall"
)

func (r *reader) text(node syntax.Node) string {
	start, end := int(node.Pos().Offset()), int(node.End().Offset())
	end = min(end, len(r.source))
	return r.source[min(start, end):end]
}

// walk visits every statement, wherever it is: in a list, a function, a substitution or a here-document.
func (r *reader) walk(root syntax.Node) {
	var open []bool // for each open node, whether single quotes in it may still be expanded
	syntax.Walk(root, func(node syntax.Node) bool {
		if node == nil {
			open = open[:len(open)-1]
			return true
		}
		if len(open) >= maxDepth {
			r.addUnreadable(TooComplex)
			return false
		}
		if !r.spend(0, 1) {
			return false
		}
		expands := len(open) > 0 && open[len(open)-1]
		switch node := node.(type) {
		case *syntax.Stmt:
			expands = false
			r.readStatement(node)
		case *syntax.ParamExp:
			expands = true
			r.readParameter(node)
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.CStyleLoop, *syntax.LetClause:
			expands = true
			r.stateChanges++
		case *syntax.Assign:
			expands = node.Index != nil || node.Array != nil
		case *syntax.SglQuoted:
			if expands {
				r.readHiddenCode(singleQuoted(node))
			}
		case *syntax.CmdSubst:
			r.checkBackquotes(node)
		case *syntax.ExtGlob:
			r.readHiddenCode(node.Pattern.Value)
		}
		open = append(open, expands)
		return true
	})
}

func (r *reader) readParameter(p *syntax.ParamExp) {
	if p.Index != nil || p.Slice != nil || p.Excl || p.Exp != nil { // these can assign
		r.stateChanges++
	}
	if p.Exp != nil && p.Exp.Op == syntax.OtherParamOps && p.Exp.Word != nil && p.Exp.Word.Lit() == "P" {
		r.addUnreadable(DynamicCode)
	}
}

// readHiddenCode reads substitutions in text that looks inert, but that a shell may expand after all.
func (r *reader) readHiddenCode(text string) {
	if slices.ContainsFunc([]string{"$(", "`", "<(", ">("}, func(s string) bool { return strings.Contains(text, s) }) {
		r.addUnreadable(DynamicCode)
		r.readCode(`: "` + text + `"`)
	}
}

// readSubscripts reads what would run if the words were taken for array elements, as in 'a[$(cmd)]'.
func (r *reader) readSubscripts(words []Word) {
	for _, w := range words {
		if _, index, found := strings.Cut(w.Text, "["); found && strings.Contains(index, "]") {
			r.readHiddenCode(index)
		}
	}
}

func (r *reader) readStatement(s *syntax.Stmt) {
	r.locateStatement(s)
	switch cmd := s.Cmd.(type) {
	case *syntax.CallExpr:
		r.readCall(s, cmd)
	case *syntax.DeclClause:
		r.readAssignments(cmd, cmd.Variant.Value, cmd.Args)
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
			r.piped[cmd.Y] = cmd.X
		}
	case *syntax.ForClause:
		r.repeats = true
		r.stateChanges++
		if loop, ok := cmd.Loop.(*syntax.WordIter); ok {
			r.noteAssignment(loop.Name.Value)
			r.addValues(loop, nil, r.words(loop.Items...))
		}
	case *syntax.WhileClause:
		r.repeats = true
	case *syntax.FuncDecl, *syntax.CoprocClause:
		r.repeats, r.definesCommands = true, true
		r.stateChanges++
	case *syntax.TimeClause:
		r.stateChanges++ // a wrapper, though the shell's own
	case *syntax.TestClause:
		r.readSubscripts([]Word{{Text: strings.Trim(r.text(cmd), "[]")}})
		r.add(Part{Text: r.text(cmd), Words: []Word{{Text: "[["}}, changesState: true})
	case *syntax.ArithmCmd, *syntax.LetClause:
		r.add(Part{Text: r.text(cmd), Words: []Word{{Text: "let"}}})
	}
	for _, redirect := range s.Redirs {
		r.readRedirect(redirect)
	}
}

func (r *reader) readCall(s *syntax.Stmt, call *syntax.CallExpr) {
	if len(call.Assigns) > 0 {
		r.readAssignments(call, "", call.Assigns)
	}
	if len(call.Args) == 0 && r.nesting == 0 && r.setsOnlyOwnVariables(call.Assigns) {
		last := &r.parts[len(r.parts)-1]
		last.Plain, last.Does = last.Unreadable == "", Look
		r.followedChanges++
		for _, assign := range call.Assigns {
			r.ownVariables = append(r.ownVariables, assign.Name.Value)
		}
	}
	if len(call.Args) > 0 {
		r.readCommand(r.words(call.Args...), r.text(call), len(call.Assigns) == 0, s)
	}
	if len(call.Assigns) == 0 && len(call.Args) > 0 && call.Args[0].Lit() == "echo" && r.expandsOnlyOwnValues(call.Args...) && r.nesting == 0 {
		last := &r.parts[len(r.parts)-1]
		last.Plain = last.Does == Look
	}
}

// readAssignments reads NAME=value, bare or after a keyword such as export.
func (r *reader) readAssignments(node syntax.Node, keyword string, assigns []*syntax.Assign) {
	var words, values []Word
	if keyword != "" {
		words = []Word{{Text: keyword}}
	}
	for _, a := range assigns {
		value := r.word(a.Value)
		values = append(values, value)
		if a.Array != nil {
			for _, element := range a.Array.Elems {
				values = append(values, r.word(element.Value))
			}
		}
		if a.Name != nil && a.Naked {
			value.Text = a.Name.Value
		} else if a.Name != nil {
			value.Text = a.Name.Value + "=" + value.Text
		}
		r.noteAssignment(value.Text)
		if keyword != "" {
			words = append(words, value)
		}
	}
	r.stateChanges++
	r.addValues(node, words, values)
}

// addValues adds the part that gives variables their values. A path among them counts as read.
func (r *reader) addValues(node syntax.Node, words, values []Word) {
	r.readSubscripts(values)
	part := Part{Text: r.text(node), Words: words}
	for _, value := range values {
		if value.Text != "" && !HasUnknown(value.Text) {
			part.operands = append(part.operands, File{Path: value.Text, Access: toolcall.AccessRead, Vague: true})
		}
	}
	if r.spend(1, 0) {
		r.add(part)
	}
}

func (r *reader) readRedirect(redirect *syntax.Redirect) {
	if redirect.N != nil && strings.HasPrefix(redirect.N.Value, "{") {
		r.stateChanges++
	}
	access, does := toolcall.AccessWrite, Edit
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		r.checkHereDocument(redirect)
		return
	case syntax.RdrIn, syntax.DplIn:
		access, does = toolcall.AccessRead, Look
	case syntax.RdrInOut:
		access = ""
	}
	for _, target := range r.words(redirect.Word) {
		duplicates := redirect.Op == syntax.DplIn || redirect.Op == syntax.DplOut
		if (duplicates && strings.Trim(strings.TrimSuffix(target.Text, "-"), "0123456789") == "") || isStream(target.Text) {
			continue
		}
		if r.spend(1, len(target.Text)) {
			r.add(Part{
				Text: r.text(redirect), Literal: target.Literal, Plain: !HasWildcard(target.Text) && !target.inexact, Does: does,
				operands: []File{{Path: target.Text, Access: access, Redirected: redirect.Op == syntax.RdrOut}},
			})
		}
	}
}

func isStream(name string) bool {
	return slices.Contains([]string{"/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2", "/dev/fd/63"}, name)
}

// input is what a statement reads on standard input, as far as the script shows it.
func (r *reader) input(s *syntax.Stmt) string {
	if !r.hasOwnInput(s) {
		return r.outerInput()
	}
	for _, redirect := range slices.Backward(s.Redirs) {
		if redirect.N != nil && strings.Trim(redirect.N.Value, "0") != "" {
			continue
		}
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			return r.hereDocument(redirect)
		case syntax.WordHdoc:
			return r.word(redirect.Word).Text
		case syntax.RdrIn, syntax.DplIn, syntax.RdrInOut:
			return string(Any)
		}
	}
	// What echo or cat pipes in is a good guess, but no more than that.
	if from := r.piped[s]; from != nil {
		if call, ok := from.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			switch call.Args[0].Lit() {
			case "echo", "printf":
				return strings.Join(texts(r.words(call.Args[1:]...)), " ") + "\n" + string(Any)
			case "cat":
				return r.input(from) + "\n" + string(Any)
			}
		}
	}
	return string(Any)
}

func (r *reader) hereDocument(redirect *syntax.Redirect) string {
	if redirect.Hdoc == nil {
		return ""
	}
	quoted := strings.ContainsAny(r.text(redirect.Word), `'"\`)
	var text strings.Builder
	for _, part := range redirect.Hdoc.Parts {
		switch lit, ok := part.(*syntax.Lit); {
		case !ok:
			text.WriteByte(Any)
		case quoted:
			text.WriteString(lit.Value)
		default: // as between double quotes, but a quote is nothing special
			text.WriteString(strings.NewReplacer(`\\`, `\`, `\$`, `$`, "\\`", "`").Replace(lit.Value))
		}
	}
	if redirect.Op != syntax.DashHdoc {
		return text.String()
	}
	var untabbed strings.Builder
	for line := range strings.Lines(text.String()) {
		untabbed.WriteString(strings.TrimLeft(line, "\t"))
	}
	return untabbed.String()
}
