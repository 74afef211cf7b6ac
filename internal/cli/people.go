package cli

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/admin"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/server"
	"github.com/assent/assent/internal/store"
)

type runner = func(*cobra.Command, []string) error

// database is a home's open database.
type database struct {
	*admin.Admin
	config *config.Config
	store  *store.Store
}

// administer runs a command on the database that open gives it.
func (a *app) administer(
	open func(context.Context, *config.Config) (*store.Store, error), do func(context.Context, database, []string) error,
) runner {
	return func(cmd *cobra.Command, args []string) error {
		c, err := a.config()
		if err != nil {
			return err
		}
		s, err := open(cmd.Context(), c)
		if err != nil {
			return err
		}
		return errors.Join(do(cmd.Context(), database{admin.New(s), c, s}, args), s.Close())
	}
}

func (a *app) peopleCommand() *cobra.Command {
	return parent("people", "Enrol the people who may decide", "  assent people add ana",
		a.peopleAddCommand(), a.peopleListCommand(), a.peopleRemoveCommand())
}

func (a *app) peopleAddCommand() *cobra.Command {
	var account string
	var telegramID int64
	var groups []string
	cmd := &cobra.Command{
		Use: "add NAME", Short: "Enrol someone, or change their Telegram account or groups", Args: takes("NAME"),
		Long: "Enrol someone, or change their Telegram account or groups.\n" +
			"For Telegram, `assent pair NAME` is easier: it needs no id.",
		Example: "  assent people add ana\n  assent people add ben --telegram 222 --group ops",
		PreRunE: func(cmd *cobra.Command, args []string) (err error) {
			if !cmd.Flags().Changed("telegram") {
				return nil
			}
			if telegramID, err = strconv.ParseInt(strings.TrimSpace(account), 10, 64); err != nil || telegramID == 0 {
				return exitError{exitUsage, errors.New("--telegram takes an account's numeric id, because a @username can be " +
					"given up and taken by someone else. Run `assent pair " + quoteWord(args[0]) + "` for a link that finds the id")}
			}
			return nil
		},
		RunE: a.administer(server.CreateStore, func(ctx context.Context, db database, args []string) error {
			person, err := db.AddPerson(ctx, args[0], telegramID, groups)
			if err != nil {
				return err
			}
			say("%s is enrolled.", redact.Line(person.Name))
			if telegramID != 0 {
				say("The bot can write to them once they have opened its chat and pressed Start.")
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&account, "telegram", "", "their numeric Telegram `ID`; also binds their private chat")
	cmd.Flags().StringArrayVar(&groups, "group", nil, "a `GROUP` that they are in; repeat for more")
	return cmd
}

type personItem struct {
	Name       string    `json:"name"`
	TelegramID int64     `json:"telegram_id,omitempty"`
	Groups     []string  `json:"groups"`
	CreatedAt  time.Time `json:"created_at"`
}

func (a *app) peopleListCommand() *cobra.Command {
	list := listing[personItem]{header: "NAME\tTELEGRAM\tGROUPS\tSINCE", empty: "Nobody is enrolled.", row: func(p personItem) []string {
		return safe(p.Name, idOrDash(p.TelegramID), cmp.Or(strings.Join(p.Groups, ", "), "-"), localTime(p.CreatedAt))
	}}
	return list.addFlag(&cobra.Command{
		Use: "list", Short: "List the enrolled people", Example: "  assent people list", Args: takes(),
		RunE: a.administer(server.OpenStore, func(_ context.Context, db database, _ []string) error {
			var items []personItem
			for _, p := range db.store.LastDirectory().People {
				items = append(items, personItem{p.Name, p.TelegramID, append([]string{}, p.Groups...), p.CreatedAt})
			}
			return list.print(items)
		}),
	})
}

func (a *app) peopleRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "remove NAME", Short: "End an enrolment, with that person's tokens and grants",
		Example: "  assent people remove ben", Args: takes("NAME"),
		RunE: a.administer(server.OpenStore, func(ctx context.Context, db database, args []string) error {
			if err := db.RemovePerson(ctx, args[0]); err != nil {
				return err
			}
			say("%s is no longer enrolled. Their tokens and grants have ended.", redact.Line(args[0]))
			return nil
		}),
	}
}

func idOrDash(id int64) string {
	if id == 0 {
		return "-"
	}
	return strconv.FormatInt(id, 10)
}
