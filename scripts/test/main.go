// Command test runs every test that this machine can, and names those that it skipped.
// Its arguments go to `go test`. Under CI, a skip is a failure.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "./") }) {
		args = append(args, "./...")
	}
	command := exec.CommandContext(context.Background(), "go", append([]string{"test", "-json", "-timeout=30m"}, args...)...)
	command.Stderr = os.Stderr
	events, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	results, err := tally(events, os.Stdout)
	if err != nil {
		_ = command.Process.Kill() // nobody reads its output any more
	}
	return errors.Join(err, command.Wait(), results.conclude(os.Stdout, os.Getenv("CI") != ""))
}
