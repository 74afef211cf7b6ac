package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/cli/watch"
)

const watchLoan = 7 * 24 * time.Hour

func (a *app) watchCommand() *cobra.Command {
	return a.asPerson(&cobra.Command{
		Use: "watch", Short: "Show requests as they come, and decide them", Args: takes(),
		Long:    watchHelp,
		Example: "  assent watch --as ana\n  assent watch --url https://assent.example.com --person-token-file ana.token",
	}, personal{needsGate: true, loan: watchLoan, do: func(ctx context.Context, s session, _ []string) error {
		return watch.Run(ctx, s.Client, s.person)
	}})
}

const watchHelp = `Show each request that is yours to decide, and decide or answer it by key. While this is open,
the gate can ask you without a chat.

With a long queue it starts with the oldest 100, and fetches more as you decide.

  y, f, a      approve once, for this session, or always; y also confirms a proposal
  n, c         deny, or deny with a comment; this skips a question, and c sends a plan back
  s            deny, and stop the agent's session
  1 to 9, 0    answer with that choice; if several are allowed, tick them and press Enter
  t            type an answer
  Space        scroll, as do the arrows, Page Up and Page Down
  Tab          show the next request
  Enter        go on from a request that has ended, or show one that was just edited
  q, Ctrl-C    quit

A key decides only what you have seen. The request on screen stays until you replace it, even if
someone edits it. Keys count once it has stood for 0.75 seconds with no stray key, so typing
ahead decides nothing. To approve or answer, you must have scrolled through every line.

Without a terminal, watch prints each request, and prints it again after an edit. It reads the
lines below, and keeps watching when its input ends.

  approve ID [REVISION]   approve once, or confirm; an edited call needs its revision
  session ID              approve for this session
  always ID               approve from now on
  deny ID [COMMENT]       deny, cancel or skip
  stop ID [COMMENT]       deny, and stop the agent's session
  choose ID NUMBER…       answer with these choices
  answer ID TEXT          answer in your own words
  quit`
