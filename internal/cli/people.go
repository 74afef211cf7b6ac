package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/chat/services"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/server"
	"github.com/assent/assent/internal/util/console"
	"github.com/assent/assent/internal/util/exit"
)

func (a *app) peopleCommand() *cobra.Command {
	return parent("people", "Enrol people, and give them roles and projects", "  assent people add ana",
		a.peopleAddCommand(), a.peopleListCommand(), a.peopleRemoveCommand())
}

func (a *app) peopleAddCommand() *cobra.Command {
	var change api.PersonChange
	var noGroups bool
	cmd := &cobra.Command{
		Use: "add NAME", Short: "Enrol someone, or change their role, projects, chat accounts or groups", Args: takes("NAME"),
		Long: "Enrol someone, or change them, and print the result. What you leave out stays as it is. Someone\n" +
			"new is an approver for all projects. For a chat account, `assent pair` is easier, since it needs\n" +
			"no id.\n\n" +
			"An account that they leave loses its private chat and its chat sessions, and its cards close.\n" +
			"The limits of that chat follow them to their next account, on any service. Only\n" +
			"`assent chats add` widens those.",
		Example: "  assent people add ana --role admin\n  assent people add ben --telegram 222 --group ops --project shop\n" +
			"  assent people add ben --existing --all-projects",
		PreRunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(change.Groups) > 0 && noGroups:
				return usageError(cmd, errors.New("give either --group or --no-groups"))
			case len(change.Projects) > 0 && change.AllProjects:
				return usageError(cmd, errors.New("give either --project or --all-projects"))
			case noGroups:
				change.Groups = []string{}
			}
			return readAccountFlags(cmd, args[0], &change)
		},
	}
	addStandingFlags(cmd, &change.Role, &change.Projects)
	flags := cmd.Flags()
	flags.BoolVar(&change.AllProjects, "all-projects", false, "lift their limit to projects")
	flags.BoolVar(&change.MustExist, "existing", false, "only change someone: refuse a name that is not enrolled")
	for _, kind := range services.All() {
		flags.String(kind.Service, "", kind.AccountHelp+"; also binds their private chat")
		flags.Bool("no-"+kind.Service, false, "unpair their "+kind.Title+" account, and unbind its private chat")
	}
	flags.StringArrayVar(&change.Groups, "group", nil, "a `GROUP` that they are in, in place of their earlier ones; repeat for more")
	flags.BoolVar(&noGroups, "no-groups", false, "take them out of every group")
	return a.asAdmin(cmd, server.CreateStore, func(ctx context.Context, gate administration, args []string) error {
		update, err := gate.SetPerson(ctx, args[0], change)
		if err != nil {
			return err
		}
		a.printUpdate(update)
		if idOn("telegram", change.Accounts) != "" {
			say("The bot can write to them once they have opened its chat and pressed Start.")
		}
		return nil
	})
}

// addStandingFlags adds --role and --project. An empty role is refused, and not taken for the default.
func addStandingFlags(cmd *cobra.Command, role *api.Role, projects *[]string) {
	cmd.Flags().Func("role", "their `ROLE`: an approver decides, an auditor only reads, and an admin also administers", func(typed string) error {
		*role = api.Role(strings.ToLower(typed))
		if *role != api.RoleAdmin && *role != api.RoleApprover && *role != api.RoleAuditor {
			return errors.New("write admin, approver or auditor")
		}
		return nil
	})
	cmd.Flags().StringArrayVar(projects, "project", nil, "limit them to this `PROJECT`, in place of their earlier ones; repeat for more")
}

// readAccountFlags fills in a change from --SERVICE and --no-SERVICE.
func readAccountFlags(cmd *cobra.Command, name string, change *api.PersonChange) error {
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
		default:
			change.Accounts = append(change.Accounts, place.String())
		}
	}
	return nil
}

// idOn returns the id of the account on a service, or nothing.
func idOn(service string, accounts []string) string {
	for _, account := range accounts {
		if id, found := strings.CutPrefix(account, service+":"); found {
			return id
		}
	}
	return ""
}

type personItem struct {
	api.Person
	TelegramID int64 `json:"telegram_id,omitempty"`
}

func (p personItem) row() []string {
	cells := []string{p.Name}
	for _, kind := range services.All() {
		cells = append(cells, cmp.Or(idOn(kind.Service, p.Accounts), "-"))
	}
	return safe(append(cells, cmp.Or(strings.Join(p.Groups, ", "), "-"), console.LocalTime(p.CreatedAt), string(p.Role), projectList(p.Projects))...)
}

func (a *app) peopleListCommand() *cobra.Command {
	header := "NAME\t"
	for _, kind := range services.All() {
		header += strings.ToUpper(kind.Service) + "\t"
	}
	list := listing[personItem]{header: header + "GROUPS\tSINCE\tROLE\tPROJECTS", empty: "Nobody is enrolled.", row: personItem.row}
	cmd := list.addFlag(&cobra.Command{Use: "list", Short: "List the enrolled people", Example: "  assent people list", Args: takes()})
	return a.asAdmin(cmd, server.OpenStore, func(ctx context.Context, gate administration, _ []string) error {
		people, err := gate.People(ctx)
		if err != nil {
			return err
		}
		var items []personItem
		for _, person := range people {
			items = append(items, personItem{Person: person, TelegramID: numberOrZero(idOn("telegram", person.Accounts))})
		}
		return list.print(items)
	})
}

func (a *app) peopleRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "remove NAME", Short: "End an enrolment, with that person's tokens and grants",
		Long: "End an enrolment. Their private chats are unbound, and the cards there close.\n\n" +
			"All of these end as well.\n\n" +
			"- Their tokens, sign-ins and pairing codes, and the tokens of the agents that they own.\n" +
			"- The grants that they gave, and those given for their calls.\n" +
			"- The requests that they initiated and that have not started.\n" +
			"- For an admin, the tokens, sign-in links and pairing codes that they made for other people.\n\n" +
			"Whoever is given the name next starts afresh, with no limits. A private chat's own limits stay\n" +
			"with its account, should that be enrolled again.",
		Example: "  assent people remove ben", Args: takes("NAME"),
	}
	return a.asAdmin(cmd, server.OpenStore, func(ctx context.Context, gate administration, args []string) error {
		update, err := gate.RemovePerson(ctx, args[0])
		if err != nil {
			return err
		}
		say("%s is no longer enrolled. Their tokens and grants have ended, as have the tokens of the agents\n"+
			"that they owned, their sign-ins, and their requests that had not started.", redact.Line(update.Before.Name))
		a.printSideEffects(update)
		return nil
	})
}

func numberOrZero(id string) int64 {
	number, _ := strconv.ParseInt(id, 10, 64)
	return number
}
