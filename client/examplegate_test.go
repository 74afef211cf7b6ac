package client_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/core"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/web/httpapi"
	"github.com/assent/assent/test/check"
)

type exampleGate struct {
	URL, AgentToken string
	Close           func()
}

// startGate runs a real gate for an example, with Ana watching it.
func startGate() exampleGate {
	ctx, stop := context.WithCancel(context.Background())
	log, dir := slog.New(slog.DiscardHandler), check.Must(os.MkdirTemp("", "assent-example"))
	db := check.Must(store.Open(ctx, filepath.Join(dir, "assent.db"), store.Options{}))
	if _, _, err := directory.New(db).SetPerson(ctx, directory.Operator(), "Ana", directory.PersonChange{}); err != nil {
		panic(err)
	}
	token := func(spec approval.Token) string {
		_, secret, err := directory.New(db).CreateToken(ctx, directory.Operator(), spec)
		return check.Must(secret, err)
	}
	server := httptest.NewServer(httpapi.New(check.Must(core.New(ctx, db, "", gate.Config{}, log)), "example", log))
	ana := check.Must(client.New(server.URL, token(approval.Token{Person: "Ana"})))
	watching, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for event, err := range ana.Events(ctx, client.EventQuery{OnState: func(bool) { close(watching) }}) {
			switch {
			case err != nil, event.Event != "requested":
			case len(event.Request.Choices) > 0:
				_, _ = ana.Answer(ctx, event.RequestID, event.Request.Choices[0])
			default:
				_, _ = ana.Decide(ctx, event.RequestID, judgeRefund(*event.Request))
			}
		}
	}()
	<-watching
	return exampleGate{URL: server.URL, AgentToken: token(approval.Token{Agent: "support"}), Close: func() {
		stop()
		<-done
		server.Close()
		_, _ = db.Close(), os.RemoveAll(dir)
	}}
}

// judgeRefund approves up to 100. It lowers a larger refund to that if it can, and denies all else.
func judgeRefund(r api.Request) api.Verdict {
	var refund struct{ Amount int }
	err := json.Unmarshal(r.Args, &refund)
	switch {
	case err != nil, r.Tool != "refund":
		return api.Verdict{Decision: api.Deny}
	case refund.Amount <= 100:
		return api.Verdict{Decision: api.ApproveOnce}
	case r.Editable:
		return api.Verdict{Decision: api.ApproveOnce, Edit: new(json.RawMessage(`{"amount": 100}`))}
	}
	return api.Verdict{Decision: api.Deny, Comment: "too much"}
}
