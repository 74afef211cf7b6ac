package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // for a machine with no table of zones

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// nowVariable is the gate's own time, in a condition.
const nowVariable = "now"

// zonedFunctions are the methods of a timestamp that take a zone.
var zonedFunctions = []string{
	overloads.TimeGetFullYear, overloads.TimeGetMonth, overloads.TimeGetDayOfYear, overloads.TimeGetDate, overloads.TimeGetDayOfMonth,
	overloads.TimeGetDayOfWeek, overloads.TimeGetHours, overloads.TimeGetMinutes, overloads.TimeGetSeconds, overloads.TimeGetMilliseconds,
}

// DependsOnTime reports whether the verdict on such a call may change with the time alone.
func (p *Policy) DependsOnTime(tool, agent, project string) bool {
	return slices.ContainsFunc(p.rules, func(r *rule) bool {
		return r.when != nil && r.when.readsTime && r.matchesName(r.tools, spellingOf(tool)) &&
			r.matchesName(r.agents, spellingOf(agent)) && r.matchesName(r.projects, spellingOf(project))
	})
}

// timestampOf is in UTC, so that nothing of the machine's own zone reaches a condition.
func timestampOf(now time.Time) ref.Val {
	if now.IsZero() {
		return types.NewErr("the time is not known")
	}
	return types.Timestamp{Time: now.UTC()}
}

func readsNow(checked *cel.Ast) bool {
	for _, reference := range checked.NativeRep().ReferenceMap() {
		if strings.TrimPrefix(reference.Name, ".") == nowVariable {
			return true
		}
	}
	return false
}

// checkZones refuses a zone that is written out and is wrong, which CEL would notice only when a call came.
func checkZones(checked *cel.Ast) error {
	for _, node := range ast.MatchDescendants(ast.NavigateAST(checked.NativeRep()), ast.KindMatcher(ast.CallKind)) {
		call := node.AsCall()
		if !slices.Contains(zonedFunctions, call.FunctionName()) || len(call.Args()) != 1 {
			continue
		}
		zone, isLiteral := call.Args()[0].AsLiteral().(types.String)
		if isLiteral && !isSameEverywhere(zone) {
			return fmt.Errorf(`%q is not a time zone; use a name such as "Europe/Berlin" or "UTC", or an offset such as "+02:00"`, string(zone))
		}
	}
	return nil
}

// isSameEverywhere reports whether CEL knows a zone, and it is no name for the machine's own.
func isSameEverywhere(zone types.String) bool {
	hour := types.Timestamp{}.Receive(overloads.TimeGetHours, "", []ref.Val{zone})
	return !types.IsError(hour) && zone != "Local" && zone != "localtime"
}
