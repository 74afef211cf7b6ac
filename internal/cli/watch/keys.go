package watch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/util/console"
)

const (
	enterScreen = "\x1b[?1049h\x1b[?25l" // the alternate screen, with no cursor
	leaveScreen = "\x1b[?25h\x1b[?1049l"
	frameRate   = 100 * time.Millisecond
)

// watchByKeys connects a screen to the terminal, and leaves the terminal as it found it.
func watchByKeys(ctx context.Context, gate *client.Client, person string, updates <-chan update) (err error) {
	if err := console.AcceptEscapes(os.Stdout); err != nil {
		return fmt.Errorf("turn on the terminal's escape codes: %w", err)
	}
	input := int(os.Stdin.Fd())
	before, err := term.MakeRaw(input)
	if err != nil {
		return fmt.Errorf("put the terminal in raw mode: %w", err)
	}
	fmt.Print(enterScreen)
	defer func() {
		fmt.Print(leaveScreen)
		err = errors.Join(err, term.Restore(input, before))
	}()

	presses := readPresses(os.Stdin)
	tick := time.Tick(frameRate)
	display := screen{person: person, ended: ownEndings{}}
	drawn := ""
	for {
		width, height, err := term.GetSize(int(os.Stdout.Fd()))
		if err != nil {
			return fmt.Errorf("read the terminal's size: %w", err)
		}
		if width == 0 || height == 0 { // a terminal that was never given a size
			width, height = 80, 24
		}
		frame := "\x1b[H\x1b[K" + strings.Join(display.frame(width, height, time.Now()), "\r\n\x1b[K") + "\x1b[J"
		if frame != drawn {
			if _, err := fmt.Print(frame); err != nil {
				return fmt.Errorf("draw the screen: %w", err)
			}
			drawn = frame
		}
		display.drawn(time.Now())

		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		case u := <-updates:
			display.apply(u)
		case p, open := <-presses:
			answer, quit := display.press(p)
			if quit || !open {
				return nil
			}
			if answer.given() {
				deciding, cancel := context.WithTimeout(ctx, 5*time.Second)
				r, err := answer.send(deciding, gate, display.shown.ID)
				cancel()
				display.decided(r, err)
				if err == nil && answer.Stop {
					display.notice = describeStop(r)
				}
			}
		}
	}
}

// press is what one read of the terminal gave: a key, or several at once, as from a paste.
type press struct {
	keys string
	at   time.Time
}

// readPresses reads all the time, so that each press bears the time at which it was made.
func readPresses(terminal io.Reader) <-chan press {
	presses := make(chan press, 256)
	go func() {
		defer close(presses)
		for buffer := make([]byte, 4096); ; {
			n, err := terminal.Read(buffer)
			if err != nil {
				return
			}
			presses <- press{string(buffer[:n]), time.Now()}
		}
	}()
	return presses
}
