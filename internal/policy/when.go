package policy

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
	"github.com/go-json-experiment/json/jsontext"
)

// maxCost bounds one evaluation, in CEL's own units. It is enough to search a whole request body
// for a word a few times over.
const maxCost = 2_000_000

// conditions compiles CEL. The environment is costly, so the first condition builds it.
type conditions struct{ env *cel.Env }

type condition struct {
	source  string
	program cel.Program
}

func (c *conditions) compile(source string) (*condition, error) {
	if c.env == nil {
		object := cel.MapType(cel.StringType, cel.DynType)
		options := []cel.EnvOption{
			cel.CrossTypeNumericComparisons(true), cel.Variable("args", object), cel.Variable("annotations", object),
		}
		for _, name := range []string{"tool", "agent", "project", "initiator", "cwd"} {
			options = append(options, cel.Variable(name, cel.StringType))
		}
		env, err := cel.NewEnv(options...)
		if err != nil {
			return nil, fmt.Errorf("set up CEL: %w", err)
		}
		c.env = env
	}
	ast, issues := c.env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("not valid CEL at column %d: %s", first.Location.Column()+1, first.Message)
	}
	if kind := ast.OutputType(); !kind.IsExactType(cel.BoolType) && !kind.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("gives %s; compare it with something, so that it gives true or false", kind)
	}
	program, err := c.env.Program(ast, cel.CostLimit(maxCost), cel.EvalOptions(cel.OptOptimize))
	if err != nil {
		return nil, fmt.Errorf("not valid CEL: %w", err)
	}
	return &condition{source, program}, nil
}

// evaluate returns the condition's value, or why it has none.
func (c *condition) evaluate(f *facts) (holds bool, failure string) {
	value, _, err := c.program.Eval(f)
	if err != nil {
		return false, c.reason(err)
	}
	result, ok := value.(types.Bool)
	if !ok {
		return false, "it gave neither true nor false"
	}
	return bool(result), ""
}

// reason rewords an error, because CEL's own words may quote the arguments.
func (c *condition) reason(err error) string {
	text := err.Error()
	key, missing := strings.CutPrefix(text, "no such key: ")
	switch {
	case errors.As(err, &interpreter.EvalCancelledError{}):
		return "it took too much work"
	case missing && strings.Contains(c.source, key):
		return text
	case missing:
		return "no such key"
	case strings.Contains(text, "overload") || strings.Contains(text, "conversion"):
		return "a value has the wrong type"
	case strings.Contains(text, "by zero"):
		return "division by zero"
	case strings.Contains(text, "out of"):
		return "an index or a value is out of range"
	}
	return "a value does not suit it"
}

// facts are the variables of a condition. The JSON ones are decoded on first use.
type facts struct {
	call              *Call
	args, annotations ref.Val
}

func (f *facts) Parent() interpreter.Activation { return nil }

func (f *facts) ResolveName(name string) (any, bool) {
	decoded := func(value *ref.Val, source []byte) (any, bool) {
		if *value == nil {
			*value = decode(source)
		}
		return *value, true
	}
	switch name {
	case "args":
		return decoded(&f.args, f.call.Args)
	case "annotations":
		return decoded(&f.annotations, f.call.Annotations)
	case "tool":
		return types.String(f.call.Tool), true
	case "agent":
		return types.String(f.call.Agent), true
	case "project":
		return types.String(f.call.Project), true
	case "initiator":
		return types.String(f.call.Initiator), true
	case "cwd":
		return types.String(f.call.Cwd), true
	}
	return nil, false
}

func decode(source []byte) ref.Val {
	if len(source) == 0 || string(source) == "null" {
		source = []byte("{}")
	}
	value, err := decodeValue(jsontext.NewDecoder(bytes.NewBuffer(source)))
	if err != nil {
		return types.NewErr("not valid JSON")
	}
	return value
}

func decodeValue(d *jsontext.Decoder) (ref.Val, error) {
	token, err := d.ReadToken()
	if err != nil {
		return nil, err
	}
	switch kind := token.Kind(); kind {
	case '"':
		return types.String(token.String()), nil
	case '0':
		return number(token.String()), nil
	case 't', 'f':
		return types.Bool(token.Bool()), nil
	case '[', '{':
		var items []ref.Val // an object's names and values take turns
		for d.PeekKind() != ']' && d.PeekKind() != '}' {
			item, err := decodeValue(d)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		if _, err := d.ReadToken(); err != nil {
			return nil, err
		}
		if kind == '[' {
			return types.NewRefValList(types.DefaultTypeAdapter, items), nil
		}
		fields := make(map[ref.Val]ref.Val, len(items)/2)
		for i := 0; i < len(items); i += 2 {
			fields[items[i]] = items[i+1]
		}
		return types.NewRefValMap(types.DefaultTypeAdapter, fields), nil
	}
	return types.NullValue, nil
}

// number keeps every digit of an integer that fits 64 bits.
func number(text string) ref.Val {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return types.Int(n)
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return types.Uint(n)
	}
	n, _ := strconv.ParseFloat(text, 64) // past the range it is an infinity, which compares rightly
	return types.Double(n)
}
