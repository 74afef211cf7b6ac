// Command caller does one job for the benchmark. It reads the job as a line of JSON, prints an empty line
// once its callers are at work, and prints the result as a line of JSON. Closing its input ends the job.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/assent/assent/test/bench/load"
)

func main() {
	debug.SetGCPercent(400) // leaves more of the cores to the server
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	input := bufio.NewReader(os.Stdin)
	var job load.Job
	if err := json.NewDecoder(input).Decode(&job); err != nil {
		return err
	}
	runner, err := load.NewRunner(job)
	if err != nil {
		return err
	}
	end := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, input)
		close(end)
	}()
	result, err := runner.Run(context.Background(), func() { fmt.Println() }, end)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}
