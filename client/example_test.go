package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
)

func ExampleClient_Guard() {
	gate := startGate() // Ana approves refunds of up to 100
	defer gate.Close()
	agent, err := client.New(gate.URL, gate.AgentToken)
	if err != nil {
		panic(err)
	}

	for _, amount := range []int{40, 4000} {
		args, _ := json.Marshal(map[string]int{"amount": amount})
		request, err := agent.Guard(context.Background(), api.Submission{Tool: "refund", Args: args},
			func(context.Context) (string, error) {
				fmt.Println("refunding", amount)
				return "refunded", nil
			})
		if refused, ok := errors.AsType[*client.NotApprovedError](err); ok {
			fmt.Println("tell the model:", refused)
		} else if err != nil {
			panic(err)
		} else {
			fmt.Println(request.Message)
		}
	}
	// Output:
	// refunding 40
	// Approved by Ana. It succeeded.
	// tell the model: Denied by Ana. They said: “too much”. It did not run. Do not repeat the same call; follow what they said.
}

func ExampleClient_GuardEditable() {
	gate := startGate() // Ana lowers a refund to 100
	defer gate.Close()
	agent, err := client.New(gate.URL, gate.AgentToken)
	if err != nil {
		panic(err)
	}

	call := api.Submission{Tool: "refund", Args: json.RawMessage(`{"order": "A1", "amount": 900}`)}
	request, err := agent.GuardEditable(context.Background(), call, func(_ context.Context, approved json.RawMessage) (string, error) {
		fmt.Println("refunding", string(approved))
		return "refunded", nil
	})
	if err != nil {
		panic(err)
	}
	fmt.Println("tell the model:", request.Message)
	// Output:
	// refunding {"order":"A1","amount":100}
	// tell the model: Approved by Ana. Ana edited this call, so these arguments take the place of yours: {"amount":100}. That is what they want; do not try your own version again. It succeeded.
}

func ExampleClient_Ask() {
	gate := startGate() // Ana picks the first choice, and skips a question that has none
	defer gate.Close()
	agent, err := client.New(gate.URL, gate.AgentToken)
	if err != nil {
		panic(err)
	}

	for _, question := range []api.Question{
		{Question: "Which database?", Choices: []string{"SQLite", "PostgreSQL"}},
		{Question: "What shall I call it?"},
	} {
		request, err := agent.Ask(context.Background(), question)
		if silence, ok := errors.AsType[*client.NoAnswerError](err); ok {
			fmt.Println("tell the model:", silence)
		} else if err != nil {
			panic(err)
		} else {
			fmt.Println("using", request.Answer[0])
		}
	}
	// Output:
	// using SQLite
	// tell the model: No answer: Ana skipped the question. Do not assume one.
}

// Acquire is for an action that does not fit in one function.
func ExampleClient_Acquire() {
	gate := startGate()
	defer gate.Close()
	agent, err := client.New(gate.URL, gate.AgentToken)
	if err != nil {
		panic(err)
	}

	ctx := context.Background()
	request, err := agent.Acquire(ctx, api.Submission{Tool: "refund", Args: json.RawMessage(`{"amount": 40}`)},
		client.OnPending(func(r api.Request) { fmt.Println(r.Message) }))
	if err != nil {
		panic(err)
	}
	// The refund is tried here.
	request, err = agent.Report(ctx, request.ID, api.Report{Outcome: api.OutcomeFailed, Result: "the card has expired"})
	if err != nil {
		panic(err)
	}
	fmt.Println(request.Message)
	// Output:
	// Waiting for a decision from Ana. Nothing has run.
	// Approved by Ana. It failed.
}

func ExampleClient_Events() {
	gate := startGate()
	defer gate.Close()
	agent, err := client.New(gate.URL, gate.AgentToken)
	if err != nil {
		panic(err)
	}

	ctx := context.Background()
	subscribed := func(connected bool) {
		if connected {
			_, _ = agent.Submit(ctx, api.Submission{Tool: "refund", Args: json.RawMessage(`{"amount": 4000}`)})
		}
	}
	for event, err := range agent.Events(ctx, client.EventQuery{OnState: subscribed}) {
		if err != nil {
			panic(err)
		}
		fmt.Println(event.Event, event.Tool)
		if event.Decision != "" {
			break
		}
	}
	// Output:
	// requested refund
	// denied refund
}
