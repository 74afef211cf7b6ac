package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/server"
	"github.com/assent/assent/internal/util/console"
	"github.com/assent/assent/internal/util/exit"
)

func (a *app) peopleCommand() *cobra.Command {
	return parent("people", "Enrol the people who may decide", "  assent people add ana",
		a.peopleAddCommand(), a.peopleListCommand(), a.peopleRemoveCommand())
}

func (a *app) peopleAddCommand() *cobra.Command {
	var account string
	var change directory.PersonChange
	cmd := &cobra.Command{
		Use: "add NAME", Short: "Enrol someone, or change their Telegram account or groups", Args: takes("NAME"),
		Long: "Enrol someone, or change their Telegram account or groups, and print the result. The groups\n" +
			"that you name replace those that they had. For Telegram, `assent pair NAME` is easier: it needs no id.",
		Example: "  assent people add ana\n  assent people add ben --telegram 222 --group ops\n  assent people add ben --no-groups",
		PreRunE: func(cmd *cobra.Command, args []string) (err error) {
			hasAccount := cmd.Flags().Changed("telegram")
			if hasAccount && change.NoTelegram {
				return usageError(cmd, errors.New("give either --telegram or --no-telegram"))
			}
			if len(change.Groups) > 0 && change.NoGroups {
				return usageError(cmd, errors.New("give either --group or --no-groups"))
			}
			if hasAccount {
				change.TelegramID, err = parseAccount(account, args[0])
			}
			return err
		},
		RunE: a.administer(server.CreateStore, func(ctx context.Context, db database, args []string) error {
			before, after, err := db.SetPerson(ctx, directory.Operator(), args[0], change)
			if err != nil {
				return err
			}
			printPerson(before, after, db.store.LastDirectory())
			if change.TelegramID != 0 {
				say("The bot can write to them once they have opened its chat and pressed Start.")
			}
			return nil
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&account, "telegram", "", "their numeric Telegram `ID`; also binds their private chat")
	flags.BoolVar(&change.NoTelegram, "no-telegram", false, "unpair their Telegram account, and unbind its private chat")
	flags.StringArrayVar(&change.Groups, "group", nil, "a `GROUP` that they are in, in place of their earlier ones; repeat for more")
	flags.BoolVar(&change.NoGroups, "no-groups", false, "take them out of every group")
	return cmd
}

func parseAccount(account, name string) (int64, error) {
	id, err := strconv.ParseInt(strings.TrimSpace(account), 10, 64)
	if err == nil && id != 0 {
		return id, nil
	}
	return 0, exit.With(exit.Usage, errors.New("--telegram takes an account's numeric id, because a @username can be "+
		"given up and taken by someone else. Run `assent pair "+console.QuoteWord(name)+"` for a link that finds the id"))
}

// printPerson shows what a person has now, and what they have lost.
func printPerson(before, after approval.Person, dir *approval.Directory) {
	say("%s is enrolled.", redact.Line(after.Name))
	say("Groups:       %s", nowAndLost(before.Groups, after.Groups))
	say("Telegram:     %s", nowAndLost(accountsOf(before), accountsOf(after)))

	chat := dir.Binding(approval.ChatRef{ID: after.TelegramID})
	var limits []string
	if len(chat.Projects) > 0 {
		limits = append(limits, "limited to "+projectList(chat.Projects))
	}
	if chat.Brief {
		limits = append(limits, "brief")
	}
	if len(limits) > 0 {
		say("Private chat: %s", redact.Line(strings.Join(limits, "; ")))
	}
}

func accountsOf(p approval.Person) []string {
	if p.TelegramID == 0 {
		return nil
	}
	return []string{strconv.FormatInt(p.TelegramID, 10)}
}

func nowAndLost(before, after []string) string {
	text := cmp.Or(strings.Join(after, ", "), "none")
	lost := slices.DeleteFunc(slices.Clone(before), func(item string) bool { return slices.Contains(after, item) })
	if len(lost) > 0 {
		text += " (no longer: " + strings.Join(lost, ", ") + ")"
	}
	return redact.Line(text)
}

type personItem struct {
	Name       string    `json:"name"`
	TelegramID int64     `json:"telegram_id,omitempty"`
	Groups     []string  `json:"groups"`
	CreatedAt  time.Time `json:"created_at"`
}

func (a *app) peopleListCommand() *cobra.Command {
	list := listing[personItem]{header: "NAME\tTELEGRAM\tGROUPS\tSINCE", empty: "Nobody is enrolled.", row: func(p personItem) []string {
		return safe(p.Name, idOrDash(p.TelegramID), cmp.Or(strings.Join(p.Groups, ", "), "-"), console.LocalTime(p.CreatedAt))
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
			if err := db.RemovePerson(ctx, directory.Operator(), args[0]); err != nil {
				return err
			}
			say("%s is no longer enrolled. Their tokens and grants have ended, as have the tokens of the agents\n"+
				"that they owned, their sign-ins, and their requests that had not started.", redact.Line(args[0]))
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
