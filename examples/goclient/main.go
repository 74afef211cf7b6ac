// Command goclient refunds an amount, if a person approves. They may correct it first.
// It takes an agent's token from ASSENT_TOKEN.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
)

type refund struct {
	Amount int `json:"amount"`
}

// pay goes by the arguments that were approved, which may not be the ones that were asked about.
func pay(_ context.Context, approved json.RawMessage) (result string, err error) {
	var r refund
	if err := json.Unmarshal(approved, &r); err != nil {
		return "", fmt.Errorf("read the refund: %w", err)
	}
	result = fmt.Sprintf("Refunded %d", r.Amount)
	_, err = fmt.Println(result) // your own work goes here
	return result, err
}

func main() {
	var r refund
	flag.IntVar(&r.Amount, "amount", 40, "how much to refund")
	flag.Parse()
	if err := ask(r); err != nil {
		fmt.Fprintln(os.Stderr, err)
		if _, refused := errors.AsType[*client.NotApprovedError](err); refused {
			os.Exit(77)
		}
		os.Exit(1)
	}
}

func ask(r refund) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt) // Ctrl-C withdraws the request
	defer stop()
	gate, err := client.New(cmp.Or(os.Getenv("ASSENT_URL"), "http://127.0.0.1:7420"), os.Getenv("ASSENT_TOKEN"))
	if err != nil {
		return err
	}
	args, err := json.Marshal(r)
	if err != nil {
		return err
	}
	_, err = gate.GuardEditable(ctx, api.Submission{Tool: "refund", Args: args}, pay)
	return err
}
