package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/audit"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/console"
	"github.com/assent/assent/internal/util/exit"
)

const (
	// leastRetention is the shortest that a gate can be given.
	leastRetention = 24 * time.Hour
	// maxHeadsFile holds a head for each hour of twenty years.
	maxHeadsFile = 16 << 20
)

// verification is one run of `audit verify`.
type verification struct {
	heads           []string
	file, retention string
	expected        audit.Expected
}

func (a *app) auditVerifyCommand() *cobra.Command {
	var v verification
	cmd := a.hereOrAsPerson(&cobra.Command{
		Use: "verify", Short: "Check that the audit has not been changed", Args: takes(),
		Long: "Check the audit's hash chain, and that each request is as the audit says it was shown and\n" +
			"decided. Give it a head that was kept elsewhere, or it cannot find a cut tail or a rewritten\n" +
			"chain. It changes nothing. On the gate's machine it needs no person and no running gate.\n\n" +
			"The exit status is 0 if no change was found, 1 if something was changed, and 2 if it could not\n" +
			"tell.",
		Example: "  assent audit verify --head heads.txt\n  assent audit verify --file audit.jsonl --head heads.txt --retention 90d",
	}, v.checkDatabase, v.checkGate)
	cmd.Flags().StringArrayVar(&v.heads, "head", nil, "a `HEAD` that was kept elsewhere, or a file that holds some; may be repeated")
	cmd.Flags().StringVar(&v.file, "file", "", "check the export in `FILE`, or - for standard input, and not a database")
	cmd.Flags().StringVar(&v.retention, "retention", "", "count it as a change if an entry was removed before this `AGE`, such as 90d; none allows no removal")
	checkGateOrDatabase := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := v.readFlags(cmd); err != nil {
			return usageError(cmd, err)
		}
		if cmd.Flags().Changed("file") {
			return withVerifyStatus(v.checkFile())
		}
		return withVerifyStatus(checkGateOrDatabase(cmd, args))
	}
	return cmd
}

// withVerifyStatus keeps the status 1 for a change, so that no failure to check can be taken for one.
func withVerifyStatus(err error) error {
	if change, ok := errors.AsType[*audit.Change](err); ok {
		return fmt.Errorf("the audit was changed: %s", redact.Line(change.Error()))
	}
	if err != nil {
		return exit.With(exit.Usage, fmt.Errorf("the audit was not verified: %w", err))
	}
	return nil
}

func (v *verification) readFlags(cmd *cobra.Command) error {
	if cmd.Flags().Changed("file") && namesGate(cmd) {
		return errors.New("--file needs no gate, so leave out --as, --url and --person-token-file")
	}
	v.expected = audit.Expected{Retention: leastRetention, Now: time.Now()}
	for _, given := range v.heads {
		heads, err := readHeads(given)
		if err != nil {
			return err
		}
		v.expected.Heads = append(v.expected.Heads, heads...)
	}
	if !cmd.Flags().Changed("retention") {
		return nil
	}
	if v.retention == "none" {
		v.expected.Retention = math.MaxInt64
		return nil
	}
	age, valid := config.ParseDuration(v.retention)
	if !valid || age < leastRetention {
		return errors.New("--retention must be a day or more, such as 90d, or none")
	}
	v.expected.Retention = age
	return nil
}

// readHeads takes the value of a --head as a file's name if there is such a file, and otherwise as text.
func readHeads(given string) ([]audit.Head, error) {
	file, openErr := os.Open(given)
	if openErr != nil {
		heads, err := audit.FindHeads(given)
		switch {
		case errors.Is(openErr, fs.ErrPermission) && err != nil:
			return nil, fmt.Errorf("--head: %w", openErr)
		case errors.Is(err, audit.ErrNoHead):
			return nil, fmt.Errorf("--head names no file, and %w", err)
		case err != nil:
			return nil, fmt.Errorf("--head: %w, in quotes if it has spaces", err)
		}
		return heads, nil
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(audit.Decode(file), maxHeadsFile+1))
	if err != nil {
		return nil, fmt.Errorf("--head: %w", err)
	}
	if len(text) > maxHeadsFile {
		return nil, fmt.Errorf("--head %s is larger than %d MiB; give a file of heads, and an export with --file", given, maxHeadsFile>>20)
	}
	heads, err := audit.FindHeads(string(text))
	if err != nil {
		return nil, fmt.Errorf("--head %s: %w", given, err)
	}
	return heads, nil
}

func (v *verification) checkDatabase(ctx context.Context, c *config.Config, _ []string) error {
	report, err := v.check(store.AuditRecord(ctx, c.Database))
	if errors.Is(err, store.ErrNoChain) && len(v.expected.Heads) > 0 {
		return audit.Changed("the database has no chain, although you have a head: it was set back to an older format, or is another gate's")
	}
	if err != nil {
		return err
	}
	// This is no failure, because the retention may have been shorter then, or the database another home's.
	tooSoon := c.Retention == 0 || report.RemovedAt.Sub(report.NewestRemoved) < c.Retention
	if v.retention == "" && !report.NewestRemoved.IsZero() && tooSoon {
		console.Warn("this home's `retention` would not have removed those entries; unless it was once set shorter, someone else did")
	}
	return nil
}

// checkGate verifies an export on this machine as it arrives, and so does not take the gate's word.
func (v *verification) checkGate(ctx context.Context, s session, _ []string) error {
	arriving, sent := io.Pipe()
	defer func() { _ = arriving.Close() }() // which ends the download
	go func() { sent.CloseWithError(s.ExportAudit(ctx, sent)) }()
	_, err := v.check(audit.File(arriving))
	return err
}

func (v *verification) checkFile() error {
	file := os.Stdin
	if v.file != "-" {
		opened, err := os.Open(v.file)
		if err != nil {
			return fmt.Errorf("%w; name a file from `assent audit export`", err)
		}
		defer func() { _ = opened.Close() }()
		file = opened
	}
	_, err := v.check(audit.File(file))
	return err
}

// check verifies a record, and prints what that did and did not show.
func (v *verification) check(record audit.Source) (audit.Report, error) {
	report, err := audit.Verify(record, v.expected)
	if err != nil {
		return report, err
	}
	say("No change was found in %s and %s.", counted(report.Entries, "entry", "entries"), counted(report.Requests, "request", "requests"))
	sayHeadsChecked(report)
	if report.SealedUpTo > 0 {
		say("Entries up to %d are older than the chain. They were sealed as they stood on %s, so a change before then does not show.",
			report.SealedUpTo, audit.Stamp(report.SealedAt))
	}
	switch removed := counted(report.Removed, "entry", "entries"); {
	case !report.NewestRemoved.IsZero():
		say("Retention has removed %s, the newest of them from %s.", removed, audit.Stamp(report.NewestRemoved))
	case report.Removed > 0:
		say("%s had gone before the chain began.", removed)
	}
	say("The head is %s", report.Head)
	return report, nil
}

func sayHeadsChecked(report audit.Report) {
	if len(report.Checked) == 0 {
		say("Without --head this cannot find a cut tail, or a chain that was rewritten by someone who can write to the database or the file.")
		return
	}
	newest := report.Checked[len(report.Checked)-1].ID
	say("Up to entry %d, the audit is the one that your head stands for.", newest)
	if newest < report.Head.ID {
		say("After that, only a newer head can show a cut or a rewrite.")
	}
	if len(report.Unchecked) > 0 {
		say("%s could not be checked, because of what retention has removed.", counted(int64(len(report.Unchecked)), "older head", "older heads"))
	}
}

func counted(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
