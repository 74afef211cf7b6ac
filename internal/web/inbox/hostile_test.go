package inbox_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/action/board"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/web/inbox/browsertest"
)

// markup is what an agent might write in a field, and how a person must see it.
func markup(field string) (sent, seen string) {
	text := `"'></pre><img class=injected src=x onerror=alert(1)>` + field
	return text + "\u202e", text + "⟨U+202E⟩"
}

func TestAnAgentsTextStaysText(t *testing.T) {
	s := newScene(t, gate.Config{Actions: board.Actions()})
	page := s.page(s.Ana)
	m := func(field string) string { sent, _ := markup(field); return sent }
	wantText := func(selector string, fields ...string) {
		t.Helper()
		for _, field := range fields {
			_, seen := markup(field)
			page.Wait(fmt.Sprintf("document.querySelector(%q)?.textContent.includes(%s)", selector, marshal(seen)))
		}
		if page.Count(".injected") != 0 || browsertest.Eval[bool](page, `document.body.textContent.includes("\u202e")`) {
			t.Errorf("in %s, markup or a direction mark got through", selector)
		}
	}

	in := api.Submission{
		Tool: m("tool"), Summary: m("summary"), Project: m("project"), Session: m("session"), Cwd: "/" + m("cwd"),
		Args: marshal(map[string]string{"command": m("command"), "lines": "one\n" + m("value"), m("key"): "x"}),
	}
	id := s.Submit(s.Agent, in).ID
	wantText(row(id), "tool", "command")
	page.WaitText(row(id)+" .who", `"\"'></pre><img class=injected`) // the start of the project, in quotes
	wantText("#detail", "tool", "summary", "project", "session", "cwd", "command", "value")
	page.WaitText("#arguments", "onerror=alert(1)>key⟨U+202E⟩")
	page.WaitText("#arguments", "invisible characters")
	look(t, page, "markup")

	_, err := s.Gate.Decide(t.Context(), gate.Ballot{
		RequestID: id, Decision: api.ApproveAlways, Comment: m("comment"), Who: directory.Caller{TokenID: s.Ben.ID, Label: m("actor"), Surface: "api"},
	})
	s.Must(err)
	_, err = s.Gate.Claim(t.Context(), s.Agent.Token, id, in.Args, "key", 0)
	s.Must(err)
	_, err = s.Gate.Report(t.Context(), s.Agent.Token, id, api.Report{Outcome: api.OutcomeFailed, Result: m("result")})
	s.Must(err)
	wantText("#detail", "comment", "actor", "result")

	edit := s.Submit(s.Agent, api.Submission{Tool: "Edit", Session: m("session"), Args: marshal(map[string]string{
		"file_path": "/" + m("path"), "old_string": m("old") + "\n", "new_string": m("new") + "\n",
	})}).ID
	open(page, edit)
	wantText("figure.diff", "path")
	wantText(".removed", "old")
	wantText(".added", "new")
	page.Click("[data-stop]")
	page.WaitText(row(edit), "Denied")

	s.Decide(s.Ana, s.propose("create_task", string(marshal(map[string]string{"title": m("title"), "why": m("why"), "type": "<i class=injected>"}))), api.ApproveOnce)
	open(page, s.propose("set_task_lifecycle", `{"id":"SHOP-1","lifecycle":"ready"}`))
	wantText("#detail", "title")

	for name, fields := range map[string][]string{
		"history": {"tool", "command", "path"}, "overview": {"tool", "command"}, "grants": {"tool", "project"},
		"tasks": {"title", "why"}, "status": {"session"},
	} {
		visit(page, name, "")
		page.WaitText("#page h1", strings.ToUpper(name[:1])+name[1:])
		wantText("#page", fields...)
		look(t, page, "markup-"+name)
	}
	page.Open(s.url() + "/inbox/#/history?tool=" + url.QueryEscape(m("tool")))
	page.Wait(`document.querySelectorAll(".records li").length === 1`)
	wantText(".records", "tool")
}

func TestAHugeRequestAmongAThousand(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	const lines = 300_000
	command := "echo first" + strings.Repeat("\necho 123456", lines) + "\necho last"
	huge := s.ask(command)
	var asking sync.WaitGroup
	for n := range 999 {
		asking.Go(func() {
			if _, err := s.Gate.Submit(t.Context(), s.Agent.Token, gatetest.Shell(fmt.Sprint("job ", n)), ""); err != nil {
				t.Error(err)
			}
		})
	}
	asking.Wait()

	page := s.page(s.Ana)
	page.Wait(`document.title.startsWith("(100+) ")`)
	page.WaitText(shown(huge), "part 1 of 301")
	page.WaitText(".more", "The arguments go on below")
	if elements := page.Count("#detail *"); elements > 1200 {
		t.Errorf("the request takes %d elements", elements)
	}
	look(t, page, "huge")
	page.Click(`[data-arguments="2"]`)
	page.WaitText(".pager", "part 2 of 301")

	browsertest.Eval[bool](page, `HTMLAnchorElement.prototype.click = function () { window.saved = this.download; },
		URL.createObjectURL = (blob) => (window.blob = blob, ""), true`)
	page.Click("[data-download]")
	page.Wait(`window.saved?.endsWith(".txt")`)
	if !browsertest.Eval[bool](page, `blob.text().then((text) => text.includes("echo last") && text.split("│ echo 123456").length === 300001)`) {
		t.Error("the download lacks some of the command")
	}
	page.Click(approve)
	page.WaitText(row(huge), "Approved")
}

func TestThePartsHoldAllOfTheArguments(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	ana := s.signIn("ana")
	span := regexp.MustCompile(`(?s)<pre>(.*?)</pre>`)
	tags := strings.NewReplacer("<span>", "", "</span>", "")
	longName := strings.Repeat("k", 200_000)
	for name, c := range map[string]struct{ args, want string }{
		"many lines":    {want: strings.Repeat("a <b>\n\n", 1500) + "end"},
		"one long line": {want: "x" + strings.Repeat("é€", 50_000)},
		"blank lines":   {want: "ls" + strings.Repeat("\n", 2500) + "rm -rf data"},
		"a long name":   {args: `{"` + longName + `":"one\ntwo"}`, want: "Argument " + longName + "\none\ntwo"},
	} {
		in := gatetest.Shell(c.want)
		if c.args != "" {
			in = api.Submission{Tool: "save", Args: []byte(c.args)}
		}
		id := s.Submit(s.Agent, in).ID
		var got strings.Builder
		for number := 1; ; number++ {
			part := ana.get(fmt.Sprintf("requests/%s/arguments?part=%d", id, number))
			if part.status != http.StatusOK {
				part.want(http.StatusNotFound, fmt.Sprintf("parts 1 to %d", number-1))
				break
			}
			if len(part.body) > 100_000 {
				t.Errorf("%s: part %d has %d bytes", name, number, len(part.body))
			}
			for _, match := range span.FindAllStringSubmatch(part.body, -1) {
				got.WriteString(html.UnescapeString(tags.Replace(match[1])))
			}
		}
		if got.String() != c.want {
			t.Errorf("%s: the parts hold %d bytes that are not the %d sent", name, got.Len(), len(c.want))
		}
	}
}
