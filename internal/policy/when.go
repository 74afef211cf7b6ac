package policy

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxCost bounds one evaluation, in CEL's own units. It is enough to search a whole request body
// for a word a few times over.
const maxCost = 2_000_000

// conditions compiles CEL. The environment is costly, so the first condition builds it.
type conditions struct{ env *cel.Env }

type condition struct {
	source    string
	program   cel.Program
	readsTime bool
}

func (c *conditions) compile(source string) (*condition, error) {
	if c.env == nil {
		object := cel.MapType(cel.StringType, cel.DynType)
		options := []cel.EnvOption{
			cel.CrossTypeNumericComparisons(true), cel.Variable("args", object), cel.Variable("annotations", object),
			cel.Variable(nowVariable, cel.TimestampType),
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
	if err := checkZones(ast); err != nil {
		return nil, err
	}
	program, err := c.env.Program(ast, cel.CostLimit(maxCost), cel.EvalOptions(cel.OptOptimize))
	if err != nil {
		return nil, fmt.Errorf("not valid CEL: %w", err)
	}
	return &condition{source: source, program: program, readsTime: readsNow(ast)}, nil
}

// evaluate returns the condition's value, or why it has none.
func (c *condition) evaluate(variables map[string]any) (holds bool, failure string) {
	value, _, err := c.program.Eval(variables)
	if err != nil {
		return false, c.describeFailure(err)
	}
	result, ok := value.(types.Bool)
	if !ok {
		return false, "it gave neither true nor false"
	}
	return bool(result), ""
}

// describeFailure rewords an error, because CEL's own words may quote the arguments.
func (c *condition) describeFailure(err error) string {
	text := err.Error()
	key, missing := strings.CutPrefix(text, "no such key: ")
	switch {
	case errors.As(err, &interpreter.EvalCancelledError{}):
		return "it took too much work"
	case missing && strings.Contains(c.source, key):
		return text
	case missing:
		return "no such key"
	case strings.HasPrefix(text, "unknown time zone"):
		return "a time zone is not known"
	case strings.Contains(text, "overload") || strings.Contains(text, "conversion"):
		return "a value has the wrong type"
	case strings.Contains(text, "by zero"):
		return "division by zero"
	case strings.Contains(text, "out of"):
		return "an index or a value is out of range"
	}
	return "a value does not suit it"
}

// variablesOf gives a condition's variables their values. The JSON ones are decoded on first use.
func variablesOf(c Call) map[string]any {
	return map[string]any{
		"args":        sync.OnceValue(func() ref.Val { return decode(c.Args) }),
		"annotations": sync.OnceValue(func() ref.Val { return decode(c.Annotations) }),
		nowVariable:   timestampOf(c.Now),
		"tool":        c.Tool, "agent": c.Agent, "project": c.Project, "initiator": c.Initiator, "cwd": c.Cwd,
	}
}

// decode turns JSON into a value of CEL. An absent or null document is an empty object.
func decode(source []byte) ref.Val {
	if len(source) == 0 || string(source) == "null" {
		source = []byte("{}")
	}
	var value any
	exactNumbers := json.WithUnmarshalers(json.UnmarshalFromFunc(decodeNumber))
	if err := json.UnmarshalDecode(jsontext.NewDecoder(bytes.NewBuffer(source)), &value, exactNumbers); err != nil {
		return types.NewErr("not valid JSON")
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

// decodeNumber reads a number, and leaves any other value to the usual decoding.
func decodeNumber(d *jsontext.Decoder, value *any) error {
	if d.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	text, err := d.ReadValue()
	*value = parseNumber(string(text))
	return err
}

// parseNumber reads a JSON number. It keeps every digit of an integer that fits 64 bits.
func parseNumber(text string) ref.Val {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return types.Int(n)
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return types.Uint(n)
	}
	n, _ := strconv.ParseFloat(text, 64) // past the range it is an infinity, which compares rightly
	return types.Double(n)
}
