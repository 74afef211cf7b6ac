// Command screenshot makes the README's picture of an overnight run. A scripted Claude Code sends its
// calls through the real hook to a real gate, whose cards go to the emulator of Telegram. None of the
// calls is run. It needs chromium on PATH, and a machine on which the sandbox works.
//
//	go run ./scripts/screenshot [-o docs/overnight.png]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"time"
)

// patience is how long the whole scene may take, on a busy machine.
const patience = 5 * time.Minute

func main() {
	file := flag.String("o", "docs/overnight.png", "the `file` to write")
	program := flag.String("assent", "", "the `program` to use (default: build it)")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *program, *file)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "screenshot:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, program, file string) (err error) {
	home, err := os.MkdirTemp("", "ana")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(home)) }()
	if program == "" {
		program = filepath.Join(home, "bin", "assent")
		said, err := exec.CommandContext(ctx, "go", "build", "-o", program, "github.com/assent/assent/cmd/assent").CombinedOutput()
		if err != nil {
			return fmt.Errorf("build assent: %w\n%s", err, said)
		}
	}

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	ana, err := newLaptop(ctx, program, home)
	if err != nil {
		return err
	}
	defer ana.close()
	err = ana.setUp()
	if err != nil {
		return fmt.Errorf("set the gate up: %w", err)
	}
	err = playNight(ana)
	if err != nil {
		return fmt.Errorf("play the night: %w", err)
	}
	picture, err := photograph(ana)
	if err != nil {
		return fmt.Errorf("take the picture: %w", err)
	}
	return writeSmall(file, picture)
}
