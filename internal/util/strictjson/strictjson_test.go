package strictjson_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/assent/assent/internal/util/strictjson"
	"github.com/assent/assent/test/check"
)

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestRefusals(t *testing.T) {
	for _, tc := range []struct {
		input string
		want  error
		says  string
	}{
		{" ", strictjson.ErrMalformed, "no value"},
		{`{"a":"hunter2"`, strictjson.ErrMalformed, "ends before"},
		{`{"hunter2":hunter2}`, strictjson.ErrMalformed, "byte 11: unexpected"},
		{`{} "hunter2"`, strictjson.ErrMalformed, "byte 3: text follows"},
		{`[1,]`, strictjson.ErrMalformed, "unexpected"},
		{`01`, strictjson.ErrMalformed, "byte 1"},
		{"\"hunter2\xff\"", strictjson.ErrMalformed, "byte 8: invalid UTF-8"},
		{`"\ud800hunter2"`, strictjson.ErrMalformed, "surrogate"},
		{`{"\udc00 hunter2":1}`, strictjson.ErrMalformed, "surrogate"},
		{"\"a\nb\"", strictjson.ErrMalformed, "control"},
		{"\uFEFF{}", strictjson.ErrMalformed, "byte order mark"},
		{`{"hunter2":1,"hunter2":1}`, strictjson.ErrDuplicateKey, "byte 13"},
		{`[{"x":{"a":1,"\u0061":2}}]`, strictjson.ErrDuplicateKey, "byte 13"},
		{nested(strictjson.MaxDepth + 1), strictjson.ErrTooDeep, "byte 64"},
		{strings.Repeat(`{"a":`, 1<<20), strictjson.ErrTooDeep, "64 levels"},
	} {
		_, canonicalErr := strictjson.Canonical([]byte(tc.input))
		for _, err := range []error{strictjson.Check([]byte(tc.input)), canonicalErr} {
			if !errors.Is(err, tc.want) || !strings.Contains(err.Error(), tc.says) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%.40q: got %v; want %v, saying %q and no input", tc.input, err, tc.want, tc.says)
			}
		}
	}
}

func TestCanonical(t *testing.T) {
	const numbers = `[9007199254740993,1.0,1,-0,1E+400,0.10000000000000000001]`
	for input, want := range map[string]string{
		"{ \"b\" : [ {\"z\":1,\"y\":null} ],\r\n\"a\":true }": `{"a":true,"b":[{"y":null,"z":1}]}`,
		`"\u0041\/\u003c\u000a\ud83d\ude00\u00e9"`:            `"A/<\n😀é"`,
		`{"\u0062":1,"a":2,"A":3}`:                            `{"A":3,"a":2,"b":1}`,
		numbers:                                               numbers,
		nested(strictjson.MaxDepth):                           nested(strictjson.MaxDepth),
	} {
		data := []byte(input)
		if got, err := strictjson.Canonical(data); string(got) != want || err != nil || string(data) != input {
			t.Errorf("Canonical(%s) = %s, %v; want %s, and the input unchanged", input, got, err, want)
		}
	}
}

// FuzzCanonical has the standard library confirm that the meaning is kept, so
// two meanings never share a canonical form.
func FuzzCanonical(f *testing.F) {
	f.Add([]byte(`{"b":[1.0,"\u00e9\ud83d\ude00"],"a":{"":-0}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		canonical, err := strictjson.Canonical(data)
		if err != nil {
			return
		}
		if !json.Valid(data) || !reflect.DeepEqual(meaning(t, data), meaning(t, canonical)) {
			t.Fatalf("%q became %q", data, canonical)
		}
		if again, err := strictjson.Canonical(canonical); err != nil || !bytes.Equal(again, canonical) {
			t.Fatalf("%q became %q, %v", canonical, again, err)
		}
	})
}

func meaning(t *testing.T, data []byte) (value any) {
	t.Helper()
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	check.NoError(t, dec.Decode(&value))
	return value
}

func BenchmarkCanonical(b *testing.B) {
	const call = `{"timeout":120,"command":"git push --force origin main"}`
	for name, text := range map[string]string{"small": call, "4MiB": "[" + strings.Repeat(call+",", 4<<20/len(call)) + "0]"} {
		data := []byte(text)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				if _, err := strictjson.Canonical(data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
