// Caller is the Go client's part in the shared scenarios. See the package comment of test/sdk.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"os/signal"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
)

type order struct {
	Do, Tool, ID, Key, Question, Text string
	Args                              json.RawMessage
	Choices                           []string
	ExpiresIn                         float64 `json:"expires_in"`
	Fail                              bool
}

var errBroke = errors.New("it broke")

func main() {
	var o order
	if err := json.Unmarshal([]byte(os.Args[len(os.Args)-1]), &o); err != nil {
		log.Fatal(err)
	}
	gate, err := client.New(os.Getenv("ASSENT_URL"), os.Getenv("ASSENT_TOKEN"))
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	r, err := o.carryOut(ctx, gate)
	message := r.Message
	if err != nil {
		message = err.Error()
	}
	say(map[string]any{"end": ending(err), "message": message, "id": r.ID, "answer": r.Answer})
}

func (o order) carryOut(ctx context.Context, gate *client.Client) (api.Request, error) {
	life := api.Duration(o.ExpiresIn * float64(time.Second))
	call := api.Submission{Tool: o.Tool, Args: o.Args, ExpiresIn: life, Editable: true}
	question := api.Question{Question: o.Question, Choices: o.Choices, ExpiresIn: life}
	announce := client.OnPending(func(r api.Request) { say(map[string]any{"pending": r.ID}) })
	switch o.Do {
	case "guard":
		return gate.GuardEditable(ctx, call, o.run, announce)
	case "detach":
		return gate.Detach(ctx, call, o.Key)
	case "resume":
		return gate.GuardDetached(ctx, o.ID, o.Args, o.run)
	case "ask":
		return gate.Ask(ctx, question, announce)
	case "ask_detached":
		return gate.AskDetached(ctx, question, o.Key)
	case "propose":
		return gate.Propose(ctx, api.Proposal{Action: o.Tool, Args: o.Args})
	case "notify":
		_, err := gate.Notify(ctx, api.Notice{Text: o.Text})
		return api.Request{}, err
	}
	return api.Request{}, errors.New("there is no such order")
}

func (o order) run(_ context.Context, args json.RawMessage) (string, error) {
	say(map[string]any{"ran": args})
	if o.Fail {
		return "", errBroke
	}
	return "done", nil
}

func ending(err error) string {
	switch {
	case err == nil:
		return "ok"
	case errors.Is(err, errBroke):
		return "failed"
	case errors.Is(err, context.Canceled):
		return "cancelled"
	case errors.Is(err, client.ErrNotYet):
		return "not_yet"
	case errors.Is(err, client.ErrUnreachable):
		return "unreachable"
	case errors.As(err, new(*client.NotApprovedError)):
		return "not_approved"
	case errors.As(err, new(*client.NoAnswerError)):
		return "no_answer"
	case errors.As(err, new(*api.Problem)):
		return "refused"
	}
	return "unexpected"
}

func say(line map[string]any) {
	if err := json.NewEncoder(os.Stdout).Encode(line); err != nil {
		log.Fatal(err)
	}
}
