package action_test

import (
	"cmp"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/action"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
)

func withSchema(t *testing.T, schema string) config.Action {
	c := hook(t, "http://127.0.0.1:1")
	c.SchemaFile = file(t, schema)
	return c
}

func prepare(a gate.Action, args string) error {
	_, err := a.Prepare(store.Reader{}, gate.Proposed{Args: []byte(args)})
	return err
}

func TestARefusalNamesTheArgumentAndNeverItsValue(t *testing.T) {
	a, _ := load(t, withSchema(t, "\uFEFF"+`{"$id": "https://shop.example/quote", "required": ["to"], "additionalProperties": false,
		"dependentRequired": {"pin": ["amount"]}, "$defs": {"line": {"properties": {"count": {"type": "integer"}, "inner": {"$ref": "#/$defs/line"}}}},
		"properties": {
			"to": {"type": "string", "pattern": "^<.+@"}, "pin": {"maxLength": 4}, "kind": {"enum": ["a", 0.1]}, "old": false,
			"amount": {"type": "number", "minimum": 0.1, "maximum": 100}, "lines": {"items": {"$ref": "#/$defs/line"}},
			"either": {"anyOf": [{"type": "integer"}, {"type": "null"}]}, "tags": {"additionalProperties": {"type": "boolean"}},
			"ids": {"uniqueItems": true}, "id": {"maximum": 9223372036854775807}, "free": {"type": "number"}
		}}`))
	for args, want := range map[string]string{
		`"amount": 100, "kind": 0.10`:                 "",
		`"amount": 0.1`:                               "",
		`"id": 9223372036854775807`:                   "",
		`"ids": [9007199254740992, 9007199254740993]`: "",
		`"ids": [1, 1.0]`:                             `ids must satisfy "uniqueItems"`,
		`"free": 123456789012345678901234567890`:      "",
		`"free": 0.12345678901234567890123`:           "",
		`"amount": 100.5`:                             `amount must satisfy "maximum": 100`,
		`"amount": "hunter2"`:                         `amount must satisfy "type": "number"`,
		`"amount": 100.00000000000000000001`:          "amount has too many digits",
		`"amount": 0.09999999999999999999999`:         "amount has too many digits",
		`"id": 9223372036854775808`:                   "id has too many digits",
		`"free": 1e-999999`:                           "free has too many digits",
		`"free": 1e999999999`:                         "free has too many digits",
		`"lines": [{"count": 1.0000000000000000001}]`: "count has too many digits",
		`"lines": [{"inner": {"count": "hunter2"}}]`:  `lines[].inner.count must satisfy "type": "integer"`,
		`"pin": "hunter2", "amount": 1`:               `pin must satisfy "maxLength": 4`,
		`"pin": "1"`:                                  `the arguments must have ["amount"]`,
		`"kind": "hunter2"`:                           `kind must satisfy "enum": ["a",0.1]`,
		`"either": "hunter2"`:                         `either must satisfy "anyOf": [{"type":"integer"},{"type":"null"}]`,
		`"tags": {"a": "hunter2"}`:                    `tags.* must satisfy "type"`,
		`"old": "hunter2"`:                            "old must follow the action's schema",
		`"cc": "hunter2"`:                             `the arguments must not have ["cc"]`,
		`{}`:                                          `the arguments must have ["to"]`,
		`{"to": "hunter2"}`:                           `to must satisfy "pattern": "^<.+@"`,
	} {
		if args[0] != '{' {
			args = `{"to": "<a@b", ` + args + "}"
		}
		switch err := prepare(a, args); {
		case want == "" && err == nil:
		case want == "" || approval.CodeOf(err) != api.CodeInvalid || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2"):
			t.Errorf("%s: got %v, want %s", args, err, cmp.Or(want, "no error"))
		}
	}
}

func TestNoNumberIsRoundedIntoValidity(t *testing.T) {
	for _, limit := range []string{"0.3", "100", "9007199254740993", "1000000000000000000000000"} {
		a, _ := load(t, withSchema(t, `{"properties": {"n": {"maximum": `+limit+`}}}`))
		rapid.Check(t, func(t *rapid.T) {
			n, _ := new(big.Rat).SetString(limit)
			offset, _ := new(big.Rat).SetString(fmt.Sprintf("%de%d", rapid.IntRange(-9, 9).Draw(t, "digit"), rapid.IntRange(-30, 12).Draw(t, "power")))
			err := prepare(a, `{"n":`+n.Add(n, offset).FloatString(30)+`}`)
			if offset.Sign() > 0 && err == nil || offset.Sign() <= 0 && err != nil && !strings.Contains(err.Error(), "too many digits") {
				t.Fatalf("%s against %s: %v", n.FloatString(30), limit, err)
			}
		})
	}
}

func TestNoNumberIsRoundedIntoAMultiple(t *testing.T) {
	a, _ := load(t, withSchema(t, `{"properties": {"n": {"multipleOf": 2}}}`))
	for n, valid := range map[string]bool{"4e0": true, "9007199254740994": true, "3": false, "9007199254740993": false} {
		if err := prepare(a, `{"n":`+n+`}`); (err == nil) != valid {
			t.Errorf("%s: %v", n, err)
		}
	}
}

func TestAnActionKeepsToItsProject(t *testing.T) {
	c := hook(t, "http://127.0.0.1:1")
	c.Project = "shop"
	a, _ := load(t, c)
	if plan, err := a.Prepare(store.Reader{}, gate.Proposed{Args: []byte(`{"any": 1}`)}); err != nil || plan.Project != "shop" {
		t.Errorf("got %+v, %v", plan, err)
	}
	if _, err := a.Prepare(store.Reader{}, gate.Proposed{Args: []byte(`{}`), Project: "blog"}); approval.CodeOf(err) != api.CodeInvalid {
		t.Errorf("another project: %v", err)
	}
	if got := string(a.Describe().Schema); got != `{"type":"object"}` {
		t.Errorf("the schema is %s", got)
	}
}

func TestLoadNamesEveryMistake(t *testing.T) {
	mistakes := map[string]config.Action{
		"command cannot be run":  {Command: []string{"no-such-program-anywhere"}},
		"is not a directory":     {Command: []string{"go"}, Dir: file(t, "")},
		"timeout is too long":    {Command: []string{"go"}, Dir: ".", Timeout: time.Hour},
		"schema_file: cannot":    {Command: []string{"go"}, Dir: ".", SchemaFile: "absent.json"},
		"secret_file: cannot":    {URL: "http://127.0.0.1:1", SecretFile: "absent"},
		"must hold whsec_":       {URL: "http://127.0.0.1:1", SecretFile: file(t, "hunter2")},
		"at least 24 bytes":      {URL: "http://127.0.0.1:1", SecretFile: file(t, "whsec_YWJj")},
		"malformed JSON":         withSchema(t, `{"type": "object",}`),
		"describe an object":     withSchema(t, `{"type": "array"}`),
		"has the type text":      withSchema(t, `{"properties": {"a": {"type": "text"}}}`),
		"no part of this file":   withSchema(t, `{"properties": {"a": {"$ref": "http://127.0.0.1:1/a.json"}}}`),
		`refers to "#/$defs/no"`: withSchema(t, `{"$ref": "#/$defs/no"}`),
		"defined by itself":      withSchema(t, `{"$defs": {"a": {"anyOf": [{"$ref": "#/$defs/a"}]}}}`),
		"$dynamicRef":            withSchema(t, `{"$dynamicRef": "#a"}`),
		"wrong kind of value":    withSchema(t, `{"required": "a"}`),
		"regexp":                 withSchema(t, `{"properties": {"a": {"pattern": "("}}}`),
		"whole units":            withSchema(t, `{"properties": {"a": {"multipleOf": 0.01}}}`),
		"out of range":           withSchema(t, `{"properties": {"a": {"maximum": 1e999}}}`),
		`set "$schema"`:          withSchema(t, `{"$schema": "http://json-schema.org/draft-04/schema#"}`),
	}
	var all []config.Action
	for want, c := range mistakes {
		c.Name, all = "send", append(all, c)
		_, err := action.Load([]config.Action{c}, clock.System())
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "[actions.send]") || !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if _, err := action.Load(all, clock.System()); strings.Count(fmt.Sprint(err), "[actions.") != len(all) {
		t.Errorf("together: %v", err)
	}
}
