package card_test

import (
	"reflect"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/test/check"
)

func wantUnchangedByTelegram(t *testing.T, m card.Message) {
	t.Helper()
	types := map[card.Kind]string{card.Code: "code", card.Pre: "pre", card.Bold: "bold", card.Time: "date_time"}
	var entities []telegramtest.Entity
	for _, s := range m.Spans {
		e := telegramtest.Entity{Type: types[s.Kind], Offset: s.Offset, Length: s.Length}
		if s.Kind == card.Time {
			e.UnixTime, e.DateTimeFormat = s.Time.Unix(), "r"
		}
		entities = append(entities, e)
	}
	got, err := telegramtest.Render(m.Text, entities)
	if err != nil || got.Text != m.Text || !slices.Equal(got.Entities, entities) || len(got.Auto) > 0 {
		t.Errorf("Telegram answers %v, adds %v and keeps %d of %d entities, for:\n%s", err, got.Auto, len(got.Entities), len(entities), drawn(m))
	}
	if n := len(utf16.Encode([]rune(m.Text))); n > 4096 {
		t.Errorf("the card has %d UTF-16 units", n)
	}
}

// checkStates sends one state in every few to Telegram, starting at turn, since that is slow.
func checkStates(t *testing.T, s sample, turn, every int) {
	t.Helper()
	long := card.NeedsDocument(s.request)
	for i, r := range s.states() {
		if (i+turn)%every != 0 {
			continue
		}
		if card.NeedsDocument(r) != long {
			t.Errorf("the need for a document changes when the request is %s", r.Status)
		}
		for _, c := range []approval.Card{{}, {DocumentID: "1", Moved: turn%2 == 1}, {Route: approval.Route{Brief: true}}} {
			m := card.Render(c, r, s.dir, now)
			wantUnchangedByTelegram(t, m)
			var offered string
			for _, b := range slices.Concat(m.Buttons...) {
				tap, _ := card.ParseButton(b.Data)
				offered += map[api.Decision]string{api.ApproveOnce: "o", api.ApproveAlways: "a", api.Deny: "d"}[tap.Decision]
				if tap.Kind != r.Kind {
					t.Errorf("a %s request has the button %q", r.Kind, b.Data)
				}
			}
			open := r.Pending() && !c.Moved
			if strings.Contains(offered, "d") != open || strings.ContainsAny(offered, "oa") != (open && !c.Brief && (!long || c.DocumentID != "")) {
				t.Errorf("card %+v of a %s request offers %q", c, r.Status, offered)
			}
		}
	}
}

func TestAnyCardSurvivesTelegram(t *testing.T) {
	turn := 0
	forSamples(t, func(s sample) {
		turn++
		checkStates(t, s, turn, 7)
	})
}

func TestTheLongestFooterFits(t *testing.T) {
	long := strings.Repeat("😀\n", 2000)
	s := sample{request: request(""), dir: &approval.Directory{}, comment: long, result: long}
	r := s.request
	r.ID, r.Initiator, r.Requirements = strings.Repeat("r", 56), "", nil
	for i := range 200 {
		s.dir.People = append(s.dir.People, approval.Person{Name: strings.Repeat("𝐧", 60) + strconv.Itoa(i)})
	}
	for range 5 {
		r.Requirements = append(r.Requirements, approval.Requirement{Rule: strings.Repeat("r", 65), Quorum: 200})
	}
	s.actor = approval.Actor{Person: s.dir.People[0].Name, Label: long, Surface: s.dir.People[0].Name}

	for name, args := range map[string]func(int) string{
		"the most text":   func(n int) string { return `{"command":"` + strings.Repeat("x", n) + `"}` },
		"the most blocks": func(n int) string { return `{"a":[` + strings.Repeat(`"\n",`, n) + `"\n"]}` },
	} {
		t.Run(name, func(t *testing.T) {
			const limit = 5000
			over := sort.Search(limit, func(n int) bool { r.Args = []byte(args(n)); return card.NeedsDocument(r) })
			if over < 10 || over == limit {
				t.Fatalf("a document is needed from %d", over)
			}
			r.Args = []byte(args(over - 1))
			checkStates(t, s, 0, 1)
		})
	}
	t.Run("the longest offer of a session", func(t *testing.T) {
		offered := s
		offered.request = r.Clone()
		offerSession(t, offered)
		args := func(n int) []byte { return []byte(`{"command":"` + strings.Repeat("x", n) + `"}`) }
		over := sort.Search(5000, func(n int) bool { offered.request.Args = args(n); return card.NeedsDocument(offered.request) })
		offered.request.Args = args(over - 1)
		checkStates(t, offered, 0, 1)
	})
	t.Run("the longest preview", func(t *testing.T) {
		wide := strings.Repeat("x", 4000) + "\u200b"
		r.Agent, r.Tool, r.Project, r.Initiator, r.Cwd, r.Summary = s.actor.Person+".", wide, wide, wide, wide, wide
		for i := range r.Requirements {
			r.Requirements[i].Approvers = []string{approval.Anyone}
		}
		r.Requirements[0].Rule, r.Requirements[1].Rule, r.Requirements[1].Unsure = wide, wide+"?", true
		r.Session, r.Origin = "twelve-chars", api.Origin{Program: wide, Subagent: wide, SubagentID: "twelve-chars", Branch: wide}
		r.Hook.Sandbox = api.Sandbox{Ready: true, Leave: true}
		r.Hook.Disk.Files = slices.Repeat([]api.DiskFile{{Path: wide, Secrets: []string{wide, wide}}}, 2)
		s.args, r.Notes = map[string]any{"command": wide}, []string{wide, wide}
		for i := range 4 {
			s.args[wide+strconv.Itoa(i)] = wide + "\n TOKEN=q8Zr2LmX9vB4nK7w"
		}
		s.mask(t)
		checkStates(t, s, 0, 1)
		offerSession(t, s)
		checkStates(t, s, 0, 1)
	})
}

// offerSession makes a sample's card offer "For this session", in as many words as the gate allows.
func offerSession(t *testing.T, s sample) {
	t.Helper()
	r := s.request
	r.Kinds, r.OfferedKind = []approval.CallKind{{Key: "k", Words: strings.Repeat("w", 300)}}, "k"
	r.Requirements = slices.Clone(r.Requirements)
	for i := range r.Requirements {
		r.Requirements[i].Quorum = 1
	}
	if r.ForSession(s.dir) == "" {
		t.Fatal("no session is on offer")
	}
}

// quotedMask matches any mask, in a text that has been quoted for a regular expression.
var quotedMask = regexp.MustCompile(`\\\[masked(-\d+)?\\\]`)

// wantOnlyMasksHide compares what was sent with what can be read back.
func wantOnlyMasksHide(t *testing.T, sent, shown leaves) {
	t.Helper()
	secretField := func(path string) bool { return strings.Contains(path, strconv.Quote(secretKey)) }
	for path := range shown {
		if _, ok := sent[path]; !ok && !secretField(path) {
			t.Errorf("%s is shown, but was not sent", path)
		}
	}
	for path, value := range sent {
		got, ok := shown[path]
		if secretField(path) || ok && reflect.DeepEqual(got, value) {
			continue
		}
		text, _ := got.(string)
		original, isText := value.(string)
		pattern := quotedMask.ReplaceAllLiteralString(regexp.QuoteMeta(text), `[^ \n]+`)
		if !ok || !isText || !regexp.MustCompile(`^`+pattern+`$`).MatchString(original) {
			t.Errorf("%s is %q, but reads as %q", path, value, got)
		}
	}
}

func TestNothingButSecretsIsHidden(t *testing.T) {
	documents, masks := 0, 0
	forSamples(t, func(s sample) {
		r := s.request
		masks += min(r.Masked, 1)
		_, content := card.Document(r)
		views := map[string][]frame{string(content): sheetFrames(string(content))}
		if m := card.Render(approval.Card{}, r, s.dir, now); card.NeedsDocument(r) {
			documents++
		} else {
			views[m.Text] = cardFrames(m)
		}
		for text, frames := range views {
			shown := readBack(t, frames)
			if stored := (leaves{}).add("", decode(t, string(r.Args))); !reflect.DeepEqual(shown, stored) {
				t.Errorf("%s reads back as %q from:\n%s", r.Args, shown, text)
			}
			wantOnlyMasksHide(t, leaves{}.add("", s.args), shown)
			labels := append([]string{r.Agent, r.Tool, r.Project, r.Cwd, r.Summary, r.Origin.Branch}, r.Notes...)
			for _, file := range r.Hook.Disk.Files {
				labels = slices.Concat(labels, file.Leads, file.Secrets)
			}
			labels = append(labels, strings.TrimSpace(r.Origin.Subagent))
			for _, fact := range r.Facts {
				labels = append(labels, fact.Label, fact.Value)
			}
			text = unescape(strings.ReplaceAll(text, "\n  │ ", "\n"))
			for _, label := range labels {
				unframed := strings.ReplaceAll(label, "\n  │ ", "\n")
				quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(label)
				if !strings.Contains(text, label) && !strings.Contains(text, unframed) && !strings.Contains(text, quoted) {
					t.Errorf("%q is missing from:\n%s", label, text)
				}
			}
		}
	})
	if documents < seeds/10 || documents > seeds*9/10 || masks < seeds/10 {
		t.Errorf("of %d samples, %d need a document and %d hold a mask", seeds, documents, masks)
	}
}

func TestABriefCardDependsOnlyOnAgentToolAndStatus(t *testing.T) {
	brief := approval.Card{Route: approval.Route{Brief: true}}
	forSamples(t, func(s sample) {
		for _, r := range s.states() {
			bare := &approval.Request{
				Call:  approval.Call{ID: r.ID, Kind: r.Kind, Agent: r.Agent, Tool: r.Tool},
				State: approval.State{Status: r.Status, TapAgain: r.TapAgain},
			}
			check.DeepEqual(t, drawn(card.Render(brief, r, s.dir, now)), drawn(card.Render(brief, bare, &approval.Directory{}, now)))
		}
	})
}

func TestTerminalTextIsSafeAndWhole(t *testing.T) {
	acts := func(c rune) bool {
		return unicode.IsControl(c) || unicode.In(c, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	}
	forSamples(t, func(s sample) {
		states := s.states()
		wire := states[len(states)-1].Wire(s.dir)
		text := card.Describe(wire, now, 0)
		if strings.ContainsFunc(strings.ReplaceAll(text, "\n", ""), acts) {
			t.Errorf("a terminal would act on %q", text)
		}
		if n := strings.Count(text, "\n✅"); n != 1 {
			t.Errorf("%d lines pass for the verdict in:\n%s", n, text)
		}
		for _, remark := range []string{s.comment, s.result, wire.Summary} {
			if remark != "" && !slices.ContainsFunc(sheetFrames(text), func(f frame) bool { return unescape(f.text) == remark }) {
				t.Errorf("%q is missing from:\n%s", remark, text)
			}
		}
		check.DeepEqual(t, strings.ReplaceAll(card.Describe(wire, now, 40), "\n  ┆ ", ""), text)
		if line, _ := card.Headline(wire, 40); strings.ContainsFunc(line, acts) || len([]rune(line)) > 40 {
			t.Errorf("the headline is %q", line)
		}
	})
}
