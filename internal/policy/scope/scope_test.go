package scope_test

import (
	"reflect"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy/scope"
	"github.com/assent/assent/test/check"
)

func scopeOf(t *testing.T, c scope.Call) scope.Scope {
	t.Helper()
	s, err := scope.Of(c)
	check.NoError(t, err)
	return s
}

func call(tool, args string) scope.Call {
	return scope.Call{Tool: tool, Args: []byte(args), Cwd: "/srv/shop", Root: "/srv/shop"}
}

func TestTheKindOfScope(t *testing.T) {
	for want, calls := range map[approval.ScopeKind][][2]string{
		"": {
			{"ExitPlanMode", `{"plan":"Rename the cart"}`}, {"ExitPlanMode", `{}`}, {"exit_plan_mode", `{"plan_path":"p.md"}`},
			{"AskUserQuestion", `{"questions":[]}`}, {"ask_user", `{"questions":[]}`},
			{"Write", `{"file_path":"/etc/a"}`}, {"Glob", `{"pattern":"*.go"}`},
		},
		approval.ScopeCommand: {{"Bash", `{"command":"ls"}`}, {"shell", `{"command":["ls"]}`}},
		approval.ScopeCall: {
			{"exec_command", `{"cmd":"ls"}`}, {"python", `{"code":"1"}`}, {"write_stdin", `{"chars":"y"}`},
			{"mcp__db__query", `{"query":"hello"}`}, {"mcp__db__run", `{"sql":"x"}`}, {"mcp__db__run", `{"sqlStatement":"x"}`},
			{"mcp__db__batch", `{"steps":[{"statements":["x"]}]}`}, {"mcp__db__open", `{"path":"a.db","query":"x"}`},
			{"mcp__db__ask", `{"q":"/* hi */ DROP TABLE orders"}`}, {"mcp__db__search", `{"query":"select *\nfrom orders"}`},
			{"mcp__db__execute", `{"input":"x"}`}, {"mcp__search__query", `{"query":"x"}`},
			{"browser_run", `{"function":"() => 1"}`}, {"mcp__jobs__start", `{"plan":"x"}`},
			{"mcp__api__post", `{"url":"https://a.test/graphql","body":{"query":"mutation { x }"}}`},
			{"mcp__db__ask", `{"url":"https://a.test/x","q":"select 1"}`}, {"mcp__db__read", `{"path":"a.db","q":"select 1"}`},
			{"download", `{"url":"https://a.test/x","path":"x"}`},
		},
		approval.ScopeTool: {
			{"WebSearch", `{"query":"select a laptop from 2026"}`}, {"mcp__docs__search", `{"query":"rate limits"}`},
			{"refund", `{"country_code":"DE","plan_id":7,"amount":1e999}`},
		},
		approval.ScopeFiles: {{"Write", `{"file_path":"1.sql","content":"DROP TABLE a; -- https://a.test"}`}},
		approval.ScopeHost:  {{"WebFetch", `{"url":"https://a.test/x","prompt":"What does b.test say?"}`}, {"get", `{"target":"http://a.test"}`}},
	} {
		for _, c := range calls {
			if got := scopeOf(t, call(c[0], c[1])).Kind; got != want {
				t.Errorf("%s %s has the scope %q, want %q", c[0], c[1], got, want)
			}
		}
	}
}

// expectShared checks which of the other arguments are in the scope of the first.
func expectShared(t *testing.T, tool, first string, others map[string]bool) {
	t.Helper()
	granted := scopeOf(t, call(tool, first))
	for args, want := range others {
		if got := reflect.DeepEqual(scopeOf(t, call(tool, args)), granted); got != want {
			t.Errorf("a grant on %s covers %s: %t, want %t", first, args, got, want)
		}
	}
}

func TestACommandsScopeIgnoresOnlyWhatChangesNothing(t *testing.T) {
	expectShared(t, "Bash", `{"command":"make","timeout":1}`, map[string]bool{
		`{"command":"make"}`: true,
		`{"command":"make","description":"Build","timeout":600000}`:    true,
		`{"command":"make","max_output_tokens":9,"yield_time_ms":9}`:   true,
		`{"command":"make","dangerouslyDisableSandbox":false}`:         true,
		`{"command":"make","dangerouslyDisableSandbox":true}`:          false,
		`{"command":"make","sandbox_permissions":"require_escalated"}`: false,
		`{"command":"make","run_in_background":true}`:                  false,
		`{"command":"make","timeout":"1; rm x"}`:                       false,
		`{"command":"make","workdir":"/"}`:                             false,
		`{"command":"make","env":{"CC":"x"}}`:                          false,
		`{"command":"make","network_access":"a.test"}`:                 false,
		`{"command":"make install"}`:                                   false,
	})
	expectShared(t, "exec_command", `{"cmd":"make"}`, map[string]bool{`{"cmd":"make","yield_time_ms":9}`: true, `{"cmd":"make","shell":"x"}`: false})
}

func TestAURLsScopeIsItsHost(t *testing.T) {
	expectShared(t, "WebFetch", `{"url":"https://docs.a.test/guide"}`, map[string]bool{
		`{"url":"https://docs.a.test"}`:                                  true,
		`{"url":"HTTPS://Docs.A.test:443/other?x=1#y"}`:                  true,
		`{"urls":["https://docs.a.test/1","https://docs.a.test/2"]}`:     true,
		`{"urls":["https://docs.a.test/1","https://b.test/2"]}`:          false,
		`{"url":"https://docs.a.test/","proxy":{"to":"http://b.test/"}}`: false,
		`{"url":"https://b.test/docs.a.test"}`:                           false,
		`{"url":"https://docs.a.test.b.test/"}`:                          false,
		`{"url":"https://x.docs.a.test/"}`:                               false,
		`{"url":"https://docs.a.test@b.test/"}`:                          false,
		`{"url":"https://b.test\\@docs.a.test/"}`:                        false,
		`{"url":"https://me:pw@docs.a.test/"}`:                           false,
		`{"url":"https://docs.a.test:8443/"}`:                            false,
		`{"url":"http://docs.a.test/"}`:                                  false,
		`{"url":"https://docs.а.test/"}`:                                 false, // a Cyrillic letter
		`{"url":"https://docs.a.teſt/"}`:                                 false,
		`{"url":"https://docs.a.test/ https://b.test/"}`:                 false,
		`{"url":"https://docs.a.test\n.b.test/"}`:                        false,
		`{"url":"file:///etc/passwd"}`:                                   false,
		`{"prompt":"https://docs.a.test b.test"}`:                        false,
	})
	expectShared(t, "web_fetch", `{"prompt":"Summarise https://docs.a.test/guide"}`, map[string]bool{
		`{"prompt":"Compare https://docs.a.test/1 and https://docs.a.test/2. Be brief."}`: true,
		`{"prompt":"Compare https://docs.a.test/1 and https://b.test/2"}`:                 false,
		`{"prompt":"Read https://docs.a.test/1,https://b.test/2"}`:                        false,
		`{"prompt":"Read https://docs.a.test/1 and then b.test/?d=1"}`:                    false,
		`{"prompt":"Read the usual page"}`:                                                false,
	})
}

func TestAFoldersScopeGoesByRealPaths(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*scope.Call)
		folder string
	}{
		"no link":            {func(*scope.Call) {}, "/srv/shop"},
		"a link inside":      {func(c *scope.Call) { c.Files = []string{"/srv/shop/b"} }, "/srv/shop"},
		"a link out":         {func(c *scope.Call) { c.Files = []string{"/srv/shop-keys/a"} }, ""},
		"a linked project":   {func(c *scope.Call) { c.Files, c.Disk.Roots = []string{"/data/shop/a"}, []string{"/data/shop"} }, "/data/shop"},
		"out of a subfolder": {func(c *scope.Call) { c.Cwd, c.Files = "/srv/shop/docs", []string{"/srv/shop/a"} }, ""},
		"outside the root":   {func(c *scope.Call) { c.Cwd = "/etc" }, ""},
		"in a worktree":      {func(c *scope.Call) { c.Cwd, c.Disk.Roots = "/srv/fix", []string{"/srv/fix"} }, "/srv/fix"},
		"unseen":             {func(c *scope.Call) { c.Disk.Files = []api.DiskFile{{Path: "/srv/shop/a", Unseen: true}} }, ""},
		"on Windows":         {onWindows(`C:\\shop\\src\\a`), "/c/shop"},
		"out, on Windows":    {onWindows(`..\\keys\\a`), ""},
		"another drive":      {onWindows(`D:\\shop\\a`), ""},
	} {
		write := call("Write", `{"file_path":"a"}`)
		c.change(&write)
		var want scope.Scope
		if c.folder != "" {
			want = scope.Scope{Kind: approval.ScopeFiles, Parts: []string{c.folder}}
		}
		if got := scopeOf(t, write); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func onWindows(file string) func(*scope.Call) {
	return func(c *scope.Call) { c.Cwd, c.Root, c.Args = `C:\shop`, `C:\shop`, []byte(`{"file_path":"`+file+`"}`) }
}

func TestAScopeDoesNotFollowALinkThatIsPointedElsewhere(t *testing.T) {
	leadingTo := func(c scope.Call, target string) scope.Scope {
		c.SingledOut, c.Files = true, []string{target}
		c.Disk.Files = []api.DiskFile{{Path: "/srv/shop/a", Leads: []string{target}}}
		return scopeOf(t, c)
	}
	for _, c := range []scope.Call{call("Read", `{"file_path":"a"}`), call("Bash", `{"command":"cat a"}`)} {
		if before := leadingTo(c, "/srv/shop/.env.sample"); before.Kind == "" || reflect.DeepEqual(before, leadingTo(c, "/srv/shop/.env")) {
			t.Errorf("%s has the scope %+v wherever its link leads", c.Args, before)
		}
	}
}
