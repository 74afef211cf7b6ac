package action

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
)

// maxDigits bounds the work that one number can ask for.
const maxDigits = 400

// numbers are those that a schema compares arguments with. The validator rounds them to float64,
// so it is given an argument only in a form that compares as the exact number would.
type numbers struct {
	limits   map[float64][]*big.Rat // by what they round to
	divisors []float64
}

// parseNumber returns a number exactly, and as a float64. It is false for a number beyond the range of a float64.
func parseNumber(n json.Number) (exact *big.Rat, rounded float64, ok bool) {
	rounded, err := n.Float64()
	if err != nil {
		return nil, 0, false
	}
	digits, _, _ := strings.Cut(strings.ToLower(string(n)), "e")
	underflows := rounded == 0 && strings.ContainsAny(digits, "123456789")
	if underflows || len(n) > maxDigits {
		return nil, 0, false
	}
	exact, ok = new(big.Rat).SetString(string(n))
	return exact, rounded, ok
}

// gather records the numbers in each part of a schema, and refuses one that cannot be checked exactly.
func (s *numbers) gather(p parts) error {
	s.limits = map[float64][]*big.Rat{}
	note := func(n json.Number, at string) (any, error) {
		exact, rounded, ok := parseNumber(n)
		if !ok {
			return nil, fmt.Errorf("%s is out of range; use a smaller number", at)
		}
		s.limits[rounded] = append(s.limits[rounded], exact)
		return n, nil
	}
	for pointer, schema := range p {
		for _, keyword := range []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "const", "enum"} {
			if _, err := replaceNumbers(schema[keyword], "#"+pointer+"/"+keyword, note); err != nil {
				return err
			}
		}
		if n, divides := schema["multipleOf"].(json.Number); divides {
			exact, rounded, ok := parseNumber(n)
			if !ok || rounded <= 0 || exact.Cmp(new(big.Rat).SetFloat64(rounded)) != 0 {
				return fmt.Errorf("#%s has multipleOf %s, which cannot be checked exactly; count in whole units such as cents, or remove it", pointer, n)
			}
			s.divisors = append(s.divisors, rounded)
		}
	}
	return nil
}

// standIn returns what the validator sees in place of a number. Rounding keeps order, so it can
// mislead only where it lands on a limit, on a whole number or on a multiple.
func (s *numbers) standIn(n json.Number, at string) (any, error) {
	exact, rounded, ok := parseNumber(n)
	otherLimit := func(limit *big.Rat) bool { return limit.Cmp(exact) != 0 }
	falseMultiple := func(divisor float64) bool {
		return whole(rounded/divisor) != new(big.Rat).Quo(exact, new(big.Rat).SetFloat64(divisor)).IsInt()
	}
	if !ok || whole(rounded) != exact.IsInt() || slices.ContainsFunc(s.limits[rounded], otherLimit) || slices.ContainsFunc(s.divisors, falseMultiple) {
		return nil, fmt.Errorf("%s has too many digits to be checked exactly; use fewer", quote(at))
	}
	if exact.IsInt() && exact.Num().IsInt64() && s.limits[rounded] == nil {
		return exact.Num().Int64(), nil // so that two long ids stay different for uniqueItems
	}
	return rounded, nil
}

func whole(f float64) bool { return f == math.Trunc(f) }

// replaceNumbers changes each number within a decoded JSON value, in place. A number is known by
// the nearest name above it.
func replaceNumbers(value any, at string, replace func(n json.Number, at string) (any, error)) (_ any, err error) {
	switch v := value.(type) {
	case json.Number:
		return replace(v, at)
	case []any:
		for i, inner := range v {
			v[i], err = replaceNumbers(inner, at, replace)
			if err != nil {
				break
			}
		}
	case map[string]any:
		for name, inner := range v {
			v[name], err = replaceNumbers(inner, name, replace)
			if err != nil {
				break
			}
		}
	}
	return value, err
}
