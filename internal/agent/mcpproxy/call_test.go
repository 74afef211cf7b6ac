package mcpproxy

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/policy"
)

const (
	write  = `"name":"write","arguments":{"path":"a.txt","n":9007199254740993}`
	modern = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}`
)

func TestAnApprovedCallArrivesByteForByteWhileOtherTrafficFlows(t *testing.T) {
	s := newScene(t)
	call := callLine(1, write+` , "vendor":[1.0]`)
	s.say(call)
	r := s.until("pending")
	if r.Tool != "mcp__files__write" || !strings.HasPrefix(r.Session, "mcp-") || !strings.Contains(string(r.Args), "9007199254740993") {
		t.Errorf("asked about %+v", r)
	}
	for _, line := range []string{`{"id":"1","method":"x/y","params":[1],"z":1e2}`, resultLine(1, `"roots":[]`)} {
		s.say(line)
		s.arrives(line)
		s.serve(line) // the second would pass for the held call's answer
	}
	s.hear(`"x/y"`)
	s.Decide(s.Ana, r.ID, api.ApproveOnce)
	s.arrives(call)
	s.serve(resultLine(1, `"content":[{"type":"new","text":"private"}]`))
	s.hear(`"private"`)
	if r := s.until("approved/succeeded"); r.Result != "" {
		t.Errorf("the gate was told %q", r.Result)
	}
}

func TestOutcomes(t *testing.T) {
	s := newScene(t, allow("*"))
	for _, c := range []struct{ answer, state, result string }{
		{resultLine(1, `"isError":true,"content":[{"type":"text","text":"disk full"}]`), "approved/failed", "disk full"},
		{`{"id":1.0,"error":{"code":-1,"message":"no such tool"}}`, "approved/failed", "no such tool"},
		{resultLine(1, `"task":{"taskId":"t"}`), "approved/unknown", "task"},
		{`[{"id":1,"result":7}]`, "approved/unknown", "not a tool's result"},
	} {
		s.say(callLine(1, write))
		s.arrives(callLine(1, write))
		s.serve(c.answer)
		s.hear(strings.Trim(c.answer, "[]"))
		for r := s.until(c.state); !strings.Contains(r.Result, c.result); r = s.until(c.state) {
			t.Log("passing over", r.Result)
		}
	}
	s.say(callLine(2, write))
	s.arrives(callLine(2, write))
	s.upstream.s.end(errors.New("the server died"))
	s.hear(`"id":2`, "the server died", "may have taken effect", `"isError":true`)
	if receive(t, s.done); s.err == nil {
		t.Error("the server's death is no error")
	}
}

func TestEveryRefusalIsAResultWithItsReason(t *testing.T) {
	for want, act := range map[string]func(*scene){
		"not today": func(s *scene) {
			_, err := s.Gate.Decide(s.ctx, gate.Ballot{RequestID: s.until("pending").ID, Decision: api.Deny, Comment: "not today", Who: s.Ana.Who()})
			s.Must(err)
		},
		"Expired": func(s *scene) { s.until("pending"); s.Advance(time.Hour) },
	} {
		s := newScene(t)
		s.say(callLine(1, write+","+modern))
		act(s)
		s.hear(`"id":1`, want, `"isError":true`, `"resultType":"complete"`)
		s.nothingArrived()
	}
	for want, prepare := range map[string]func(*scene){
		"paused":                 func(s *scene) { _, err := s.Keeper.SetPaused(s.ctx, s.Ana.Who(), true); s.Must(err) },
		"assent service install": func(s *scene) { s.server.Close() },
		"Nobody could be asked":  func(*scene) {},
	} {
		s := newScene(t, policy.Rule{Name: "crowd", Tool: []string{"*"}, Effect: "ask", Approvers: []string{"anyone"}, Quorum: 3})
		prepare(s)
		s.say(callLine(1, write))
		s.hear(want, `"isError":true`)
		s.nothingArrived()
	}
}

func TestApprovalAfterACancelOrTheEndOfInputRunsNothing(t *testing.T) {
	for _, giveUp := range []func(*scene){func(s *scene) { s.say(cancelLine(1)) }, (*scene).leave} {
		s := newScene(t)
		s.say(callLine(1, write))
		id := s.until("pending").ID
		giveUp(s)
		s.until("cancelled")
		if _, err := s.Gate.Decide(s.ctx, gate.Ballot{RequestID: id, Decision: api.ApproveOnce, Who: s.Ana.Who()}); err == nil {
			t.Error("a withdrawn request was approved")
		}
		s.nothingArrived()
	}
}

func TestAClaimThatNobodyWaitsForIsNotForwarded(t *testing.T) {
	for name, meanwhile := range map[string]func(*scene) (answer bool){
		"cancelled":  func(s *scene) bool { s.say(cancelLine(1)); s.quiet(); return true },
		"slept":      func(s *scene) bool { s.clock.Suspend(time.Hour); return true },
		"reply lost": func(*scene) bool { return false },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			claimed, answer := make(chan struct{}), make(chan bool)
			s.around.Store(new(func(w http.ResponseWriter, r *http.Request, gate http.Handler) {
				if strings.HasSuffix(r.URL.Path, "/claim") {
					if close(claimed); !<-answer {
						gate.ServeHTTP(httptest.NewRecorder(), r)
						w.WriteHeader(http.StatusBadGateway)
						return
					}
				}
				gate.ServeHTTP(w, r)
			}))
			s.say(callLine(1, write))
			s.Decide(s.Ana, s.until("pending").ID, api.ApproveOnce)
			receive(t, claimed)
			answer <- meanwhile(s)
			if r := s.until("approved/failed"); !strings.Contains(r.Result, "not sent") {
				t.Errorf("the card says %q", r.Result)
			}
			s.nothingArrived()
		})
	}
}

func TestAnAllowedCallThatNobodyWaitsForIsNotForwarded(t *testing.T) {
	for name, meanwhile := range map[string]func(*scene){
		"cancelled": func(s *scene) { s.say(cancelLine(1)); s.quiet() },
		"slept":     func(s *scene) { s.clock.Suspend(time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, allow("*"))
			asked, answer := make(chan struct{}), make(chan struct{})
			s.around.Store(new(func(w http.ResponseWriter, r *http.Request, gate http.Handler) {
				if r.URL.Path == "/v1/hooks" {
					close(asked)
					<-answer
				}
				gate.ServeHTTP(w, r)
			}))
			s.say(callLine(1, write))
			receive(t, asked)
			meanwhile(s)
			close(answer)
			if r := s.until("approved/failed"); !strings.Contains(r.Result, "not sent") {
				t.Errorf("the card says %q", r.Result)
			}
			s.nothingArrived()
		})
	}
}

func TestACancelAfterForwardingIsRelayedAndALateAnswerCorrectsTheRecord(t *testing.T) {
	s := newScene(t, allow("*"))
	s.say(callLine(1, write))
	s.arrives(callLine(1, write))
	s.say(cancelLine(1))
	s.arrives(cancelLine(1))
	s.until("approved/unknown")
	s.say(callLine(1, write))
	s.hear(`"id":null`, "earlier request")
	s.serve(resultLine(1, ""))
	s.until("approved/succeeded")
	s.serve(`{"method":"next"}`)
	s.hear("next")
}

func stillPendingScene(t *testing.T) (s *scene, id string) {
	t.Helper()
	s = newScene(t)
	s.say(callLine(1, write))
	id = s.until("pending").ID
	s.pass(DefaultHold)
	s.hear(`"id":1`, "still pending", id, `"isError":true`)
	return s, id
}

func TestTheIdenticalRetryTakesTheApprovalOnce(t *testing.T) {
	s, id := stillPendingScene(t)
	s.say(callLine(2, `"name":"write","arguments":{"path":"b.txt"}`))
	if s.until("pending").ID == id {
		t.Fatal("other arguments joined the request")
	}
	s.Decide(s.Ana, id, api.ApproveOnce)
	s.quiet()
	if outcome := s.Request(id).Outcome; outcome != "" {
		t.Fatalf("with no call attached the outcome is %q", outcome)
	}
	retry := callLine(3, `"arguments":{"n":9007199254740993, "path":"a.txt"},"name":"write"`)
	s.say(retry)
	s.arrives(retry)
	if running := s.until("approved/running").ID; running != id {
		t.Errorf("the retry ran as %s, want %s", running, id)
	}
	s.say(callLine(4, write))
	s.until("pending")
	s.nothingArrived()
}

func TestAnApprovalWithNoRetryIsKeptAliveAndNeverRuns(t *testing.T) {
	s, id := stillPendingScene(t)
	s.Decide(s.Ana, id, api.ApproveOnce)
	for range 3 { // twice the caller's grace
		s.pass(heartbeat)
		s.Must(s.clock.AwaitTimer(s.ctx, s.clock.Now().Add(heartbeat)))
		s.Advance(20 * time.Second)
	}
	if outcome := s.Request(id).Outcome; outcome != "" {
		t.Fatalf("the approval lapsed as %q", outcome)
	}
	s.nothingArrived()
	if outcome := s.Request(id).Outcome; outcome != api.OutcomeNotRun {
		t.Errorf("the outcome is %q", outcome)
	}
}

func TestADenialBetweenCallsReachesTheRetry(t *testing.T) {
	s, id := stillPendingScene(t)
	s.Decide(s.Ben, id, api.Deny)
	s.say(callLine(2, write+`,"task":{}`))
	s.hear(`"id":2,"error"`, "Denied by Ben")
	s.nothingArrived()
}

func TestProgressOnlyRises(t *testing.T) {
	s := newScene(t)
	call := callLine(1, write+`,"_meta":{"progressToken":"p"}`)
	s.say(call)
	s.hear(`"progressToken":"p","progress":0`, "Waiting for")
	s.pass(heartbeat)
	s.hear(`"progress":1`)
	s.approve()
	s.arrives(call)
	s.serve(`{"method":"notifications/progress","params":{"progressToken":"p","progress":0,"total":4,"x":1}}`)
	s.hear(`"progress":2`, `"total":6`, `"x":1`)
	const other = `{"method":"notifications/progress","params":{"progressToken":"q", "progress":0}}`
	s.serve(other)
	s.hear(other)
}

func TestOneApprovalCoversEachContinuationOnce(t *testing.T) {
	s := newScene(t)
	s.say(callLine(1, write))
	id := s.approve()
	s.arrives(callLine(1, write))
	s.serve(resultLine(1, `"resultType":"input_required","requestState":"one"`))
	s.hear("input_required")
	refused := func(params string) {
		t.Helper()
		s.say(callLine(9, params))
		s.hear("continues no approved call", `"isError":true`)
	}
	refused(write + `,"requestState":"forged"`)
	refused(write + `,"inputResponses":{}`)
	refused(`"name":"write","arguments":{"path":"b.txt"},"requestState":"one"`)
	refused(strings.Replace(write, "write", "wipe", 1) + `,"requestState":"one"`)
	next := callLine(2, write+`,"requestState":"one","inputResponses":{"q":{}}`)
	s.say(next)
	s.arrives(next)
	refused(write + `,"requestState":"one"`)
	s.serve(resultLine(2, `"resultType":"input_required","requestState":"two"`))
	s.hear(`"two"`)
	s.clock.Advance(retention)
	if r := s.until("approved/failed"); r.ID != id || !strings.Contains(r.Result, "never gave it") {
		t.Errorf("it ended as %+v", r)
	}
	refused(write + `,"requestState":"two"`)
	s.nothingArrived()
}

func TestAnnotationsOfEveryPageReachRulesUntilTheListChanges(t *testing.T) {
	s := newScene(t, policy.Rule{Name: "reads", When: "annotations.readOnlyHint == true", Effect: "allow"})
	for _, name := range []string{"first", "second"} {
		s.say(`{"id":1,"method":"tools/list"}`)
		s.arrives(`{"id":1,"method":"tools/list"}`)
		s.serve(resultLine(1, `"tools":[{"name":"`+name+`","annotations":{"readOnlyHint":true},"inputSchema":{"properties":{"any":true,"path":{}}}}]`))
		s.hear(name)
	}
	for i, params := range []string{`"name":"first"`, `"name":"second"`} {
		s.say(callLine(2+i, params))
		s.arrives(callLine(2+i, params))
	}
	s.say(callLine(4, `"name":"first","arguments":{"PATH":".env"}`))
	s.hear(`could be taken for \"path\"`)
	s.serve(`{"method":"notifications/tools/list_changed"}`)
	s.hear("list_changed")
	s.say(callLine(5, `"name":"first"`))
	s.until("pending")
	s.nothingArrived()
}

func TestAReportOutlastsAnOutageAndDoesNotDelayTheReply(t *testing.T) {
	s := newScene(t, allow("*"))
	s.say(callLine(1, write))
	s.arrives(callLine(1, write))
	failed := make(chan struct{})
	s.around.Store(new(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		s.around.Store(nil)
		<-failed
		w.WriteHeader(http.StatusBadGateway)
	}))
	s.serve(resultLine(1, ""))
	s.hear(`"id":1`)
	failed <- struct{}{}
	s.leave()
	s.until("approved/succeeded")
}
