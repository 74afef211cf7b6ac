package policy

import "testing"

func TestAskAndDenyMatchAnMCPToolAsAnAgentSpellsIt(t *testing.T) {
	rule := func(effect Effect) Rule { return Rule{Tool: []string{"mcp__shop-files.v2__*"}, Effect: effect} }
	respelled := []Call{call("mcp__shop_files_v2__write", "{}"), call("mcp__shop-files_v2__write", "{}")}
	expect(t, compile(t, Allow, rule(Deny)), Deny, respelled...)
	expect(t, compile(t, Allow, rule(Ask)), Ask, respelled...)
	expect(t, compile(t, Ask, rule(Allow)), Ask, respelled...)
	expect(t, compile(t, Allow, Rule{Tool: []string{"send-mail"}, Effect: Deny}), Allow, call("send_mail", "{}"))
}
