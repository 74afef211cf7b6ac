package compat

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/test/check"
)

const module = "github.com/assent/assent"

// surface lists, one to a line, all that a program can rely on in a package.
func surface(pkg *types.Package) (facts []string) {
	add := func(format string, args ...any) { facts = append(facts, pkg.Name()+": "+fmt.Sprintf(format, args...)) }
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch object := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			add("const %s %s = %s", name, spell(object.Type()), object.Val().ExactString())
		case *types.Var:
			add("var %s %s", name, spell(object.Type()))
		case *types.Func:
			add("func %s %s", name, spell(object.Type()))
		case *types.TypeName:
			for _, fact := range typeFacts(object.Type()) {
				add("type %s %s", spell(object.Type()), fact)
			}
		}
	}
	slices.Sort(facts)
	return facts
}

func typeFacts(t types.Type) (facts []string) {
	if fields, ok := t.Underlying().(*types.Struct); ok {
		facts = append(facts, "struct")
		for i := range fields.NumFields() {
			if f := fields.Field(i); f.Exported() {
				wire, _, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("json"), ",")
				facts = append(facts, fmt.Sprintf("field %s %s json=%q embedded=%t", f.Name(), spell(f.Type()), wire, f.Embedded()))
			}
		}
	} else { // An interface is one fact, since a new method breaks those who implement it.
		facts = append(facts, spell(t.Underlying()))
	}
	if types.Comparable(t) {
		facts = append(facts, "is comparable")
	}
	for label, receiver := range map[string]types.Type{"method": t, "pointer method": types.NewPointer(t)} {
		for method := range types.NewMethodSet(receiver).Methods() {
			if method.Obj().Exported() {
				facts = append(facts, label+" "+method.Obj().Name()+" "+spell(method.Type()))
			}
		}
	}
	return facts
}

// spell leaves out the names of parameters, which no caller depends on.
func spell(t types.Type) string {
	signature, ok := t.(*types.Signature)
	if !ok {
		return types.TypeString(t, (*types.Package).Name)
	}
	list := func(vars *types.Tuple) string {
		var spelled []string
		for v := range vars.Variables() {
			spelled = append(spelled, spell(v.Type()))
		}
		return strings.Join(spelled, ", ")
	}
	params := list(signature.Params())
	if signature.Variadic() {
		params += "..."
	}
	for param := range signature.TypeParams().TypeParams() {
		params += "; " + spell(param) + " " + spell(param.Constraint())
	}
	return "func(" + params + ") (" + list(signature.Results()) + ")"
}

func TestGoProgramsKeepCompiling(t *testing.T) {
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		file, err := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path).Output()
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(file)))
	})
	var now []string
	for _, name := range []string{"api", "client"} {
		_, err := os.ReadDir("../../" + name) // so that an edit there outdates this test's cached result
		check.NoError(t, err)
		pkg, err := compiled.Import(module + "/" + name)
		check.NoError(t, err)
		now = append(now, surface(pkg)...)
	}
	eachBaseline(t, "go.txt", func() []byte { return text(now) }, func(t *testing.T, baseline []byte) {
		report(t, "programs rely on these, which are gone or changed; keep them, and add beside them", lost(lines(baseline), now))
	})
}

func TestABreakInGoIsCaught(t *testing.T) {
	const released = "package p; const C = `a`; var V error; func F(a ...int) {}; type I interface{ M() }\n" +
		"type S struct{ A int `json:\"a\"` }; func (S) M() {}"
	surfaceOf := func(source string) []string {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "p.go", source, 0)
		check.NoError(t, err)
		pkg, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
		check.NoError(t, err)
		return surface(pkg)
	}
	for _, change := range []struct {
		from, to string
		breaks   bool
	}{
		{"`a`", "`b`", true}, {"V error", "W error", true}, {"...int", "[]int", true}, {"M() }", "M(); N() }", true},
		{"A int", "A int64", true}, {`"a"`, `"b"`, true}, {"(S)", "(*S)", true}, {"{ A", "{ b []int; A", true},
		{"F(a", "F(b", false}, {"{ A", "{ B int; A", false}, {"var V", "func G() {}; var V", false},
	} {
		breaks := lost(surfaceOf(released), surfaceOf(strings.Replace(released, change.from, change.to, 1)))
		if len(breaks) > 0 != change.breaks {
			t.Errorf("%s → %s: %q", change.from, change.to, breaks)
		}
	}
}
