package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/services"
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
	var change directory.PersonChange
	cmd := &cobra.Command{
		Use: "add NAME", Short: "Enrol someone, or change their chat accounts or groups", Args: takes("NAME"),
		Long: "Enrol someone, or change their chat accounts or groups, and print the result. The groups\n" +
			"that you name replace those that they had. For an account, `assent pair NAME` is easier: it needs no id.",
		Example: "  assent people add ana\n  assent people add ben --telegram 222 --group ops\n  assent people add ben --no-groups",
		PreRunE: func(cmd *cobra.Command, args []string) error {
			if len(change.Groups) > 0 && change.NoGroups {
				return usageError(cmd, errors.New("give either --group or --no-groups"))
			}
			return readAccountFlags(cmd, args[0], &change)
		},
		RunE: a.administer(server.CreateStore, func(ctx context.Context, db database, args []string) error {
			before, after, err := db.SetPerson(ctx, directory.Operator(), args[0], change)
			if err != nil {
				return err
			}
			printPerson(before, after, db.store.LastDirectory())
			added := approval.Person{Accounts: change.Accounts}
			if !added.AccountOn("telegram").IsZero() {
				say("The bot can write to them once they have opened its chat and pressed Start.")
			}
			return nil
		}),
	}
	flags := cmd.Flags()
	for _, kind := range services.All() {
		flags.String(kind.Service, "", kind.AccountHelp+"; also binds their private chat")
		flags.Bool("no-"+kind.Service, false, "unpair their "+kind.Title+" account, and unbind its private chat")
	}
	flags.StringArrayVar(&change.Groups, "group", nil, "a `GROUP` that they are in, in place of their earlier ones; repeat for more")
	flags.BoolVar(&change.NoGroups, "no-groups", false, "take them out of every group")
	return cmd
}

// readAccountFlags fills in a change from --SERVICE and --no-SERVICE.
func readAccountFlags(cmd *cobra.Command, name string, change *directory.PersonChange) error {
	for _, kind := range services.All() {
		unpair, _ := cmd.Flags().GetBool("no-" + kind.Service)
		typed, _ := cmd.Flags().GetString(kind.Service)
		place, wellFormed := kind.Place(strings.TrimSpace(typed), "")
		switch given := cmd.Flags().Changed(kind.Service); {
		case given && unpair:
			return usageError(cmd, fmt.Errorf("give either --%s or --no-%[1]s", kind.Service))
		case unpair:
			change.Unpair = append(change.Unpair, kind.Service)
		case !given:
		case !wellFormed:
			return exit.With(exit.Usage, fmt.Errorf("--%s takes %s, because a @username can be given up and taken by someone else. "+
				"Run `assent pair %s` for a code that finds the id", kind.Service, strings.ReplaceAll(kind.AccountHelp, "`", ""), console.QuoteWord(name)))
		case !kind.IsOnePerson(place.ID):
			return fmt.Errorf("%s is not one %s user's own id, but a group's, or one shared by all who post as a group; "+
				"bind a group with `assent chats add`, and enrol a person with `assent pair NAME`", place.ID, kind.Title)
		default:
			change.Accounts = append(change.Accounts, place.Owner())
		}
	}
	return nil
}

// printPerson shows what a person has now, and what they have lost.
func printPerson(before, after approval.Person, dir *approval.Directory) {
	say("%s is enrolled.", redact.Line(after.Name))
	say("Groups:       %s", nowAndLost(before.Groups, after.Groups))
	for _, kind := range services.All() {
		had, has := before.AccountOn(kind.Service), after.AccountOn(kind.Service)
		say("%-13s %s", kind.Title+":", nowAndLost(strings.Fields(had.ID), strings.Fields(has.ID)))
		chat := dir.Binding(has.Place())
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
	Name       string             `json:"name"`
	TelegramID int64              `json:"telegram_id,omitempty"`
	Accounts   []approval.Account `json:"accounts"`
	Groups     []string           `json:"groups"`
	CreatedAt  time.Time          `json:"created_at"`
}

func (a *app) peopleListCommand() *cobra.Command {
	header := "NAME\t"
	for _, kind := range services.All() {
		header += strings.ToUpper(kind.Service) + "\t"
	}
	list := listing[personItem]{header: header + "GROUPS\tSINCE", empty: "Nobody is enrolled.", row: func(p personItem) []string {
		cells := []string{p.Name}
		for _, kind := range services.All() {
			cells = append(cells, cmp.Or(approval.Person{Accounts: p.Accounts}.AccountOn(kind.Service).ID, "-"))
		}
		return safe(append(cells, cmp.Or(strings.Join(p.Groups, ", "), "-"), console.LocalTime(p.CreatedAt))...)
	}}
	return list.addFlag(&cobra.Command{
		Use: "list", Short: "List the enrolled people", Example: "  assent people list", Args: takes(),
		RunE: a.administer(server.OpenStore, func(_ context.Context, db database, _ []string) error {
			var items []personItem
			for _, p := range db.store.LastDirectory().People {
				items = append(items, personItem{
					Name: p.Name, TelegramID: numberOrZero(p.AccountOn("telegram").ID), Accounts: append([]approval.Account{}, p.Accounts...),
					Groups: append([]string{}, p.Groups...), CreatedAt: p.CreatedAt,
				})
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

func numberOrZero(id string) int64 {
	number, _ := strconv.ParseInt(id, 10, 64)
	return number
}
