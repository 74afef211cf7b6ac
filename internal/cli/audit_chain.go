package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/audit"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/store"
)

// hereOrAsPerson runs a command through a gate if a person is named, and otherwise with the home's
// configuration. It opens no database for that, since opening one upgrades it.
func (a *app) hereOrAsPerson(
	cmd *cobra.Command, here func(context.Context, *config.Config, []string) error, there func(context.Context, session, []string) error,
) *cobra.Command {
	asPerson := a.asPerson(cmd, personal{do: there}).RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if namesGate(cmd) {
			return asPerson(cmd, args)
		}
		c, err := a.Config()
		if err != nil {
			return err
		}
		return adviseOnAudit(here(cmd.Context(), c, args), c)
	}
	return cmd
}

func namesGate(cmd *cobra.Command) bool {
	flags := cmd.Flags()
	return flags.Changed("as") || flags.Changed("person-token-file") || flags.Changed("url")
}

// adviseOnAudit adds the next step to an error from reading the audit in a home's database.
func adviseOnAudit(err error, c *config.Config) error {
	database := store.Describe(c.Database)
	switch {
	case errors.Is(err, store.ErrMissing):
		return fmt.Errorf("looked for %s, and %w; name the gate's home with --home, or a gate elsewhere with --url and --person-token-file", database, err)
	case errors.Is(err, store.ErrOlder), errors.Is(err, store.ErrNoChain):
		return fmt.Errorf("cannot read the audit in %s: %w; this command changes nothing, so start the gate once to upgrade it", database, err)
	}
	return err
}

func (a *app) auditHeadCommand() *cobra.Command {
	return a.hereOrAsPerson(&cobra.Command{
		Use: "head", Short: "Print one line that stands for the audit so far", Args: takes(),
		Long: "Print the head of the audit's hash chain. Keep it where whoever can change the database cannot,\n" +
			"and give it to `assent audit verify --head` later. On the gate's machine it needs no running gate.",
		Example: "  assent audit head >> heads.txt\n  assent audit head --url https://gate.example.com --person-token-file ana.token",
	}, func(ctx context.Context, c *config.Config, _ []string) error {
		head, err := store.AuditHead(ctx, c.Database)
		if err != nil {
			return err
		}
		_, err = fmt.Println(head)
		return err
	}, func(ctx context.Context, s session, _ []string) error {
		reply, err := s.AuditHead(ctx)
		if err != nil {
			return err
		}
		_, err = fmt.Println(redact.Line(reply.Head))
		return err
	})
}

func (a *app) auditExportCommand() *cobra.Command {
	return a.hereOrAsPerson(&cobra.Command{
		Use: "export [FILE]", Short: "Write the whole audit, to verify it without the gate",
		Args: func(cmd *cobra.Command, args []string) error { return takes()(cmd, args[min(len(args), 1):]) },
		Long: "Write every entry, and each request as it was shown and decided, as JSON lines: to a new FILE that\n" +
			"only you can read, or to standard output. A private request's words are left out.",
		Example: "  assent audit export audit.jsonl\n  assent audit export audit.jsonl --url https://gate.example.com --person-token-file ana.token",
	}, func(ctx context.Context, c *config.Config, args []string) error {
		return saveExport(args, func(w io.Writer) error { return audit.Export(w, store.AuditRecord(ctx, c.Database)) })
	}, func(ctx context.Context, s session, args []string) error {
		return saveExport(args, func(w io.Writer) error { return s.ExportAudit(ctx, w) })
	})
}

// saveExport writes to the file that args name, if any. It leaves no file that is not whole.
func saveExport(args []string, export func(io.Writer) error) error {
	if len(args) == 0 || args[0] == "-" {
		return writeBuffered(os.Stdout, export)
	}
	name := args[0]
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and an export replaces nothing; name a new file", name)
	}
	if err != nil {
		return fmt.Errorf("%w; name a file in a folder that you can write in", err)
	}
	if err := errors.Join(writeBuffered(file, export), file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	say("Saved %s", redact.Line(name))
	return nil
}

func writeBuffered(w io.Writer, write func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(w, 32<<10)
	if err := write(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}
