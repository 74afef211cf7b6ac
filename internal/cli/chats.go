package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/services"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/server"
)

func (a *app) chatsCommand() *cobra.Command {
	return parent("chats", "Bind the chats that get cards", "  assent chats add --id=-1001234567890 --project shop",
		a.chatsAddCommand(), a.chatsListCommand(), a.chatsRemoveCommand())
}

// addChatFlags makes a command fill in a chat from --id and --topic.
func addChatFlags(cmd *cobra.Command, ref *approval.Place) *cobra.Command {
	var id, topic string
	cmd.Flags().StringVar(&id, "id", "", "the chat's `ID`, as /status shows it there: a Telegram number, or SERVICE:ID such as slack:C03EF")
	cmd.Flags().StringVar(&topic, "topic", "", "only topic `N` of a forum, or one thread")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		if id == "" {
			return usageError(cmd, errors.New("--id is missing; send /status in the chat to see its id"))
		}
		namesService := strings.Contains(id, ":")
		if !namesService {
			id = services.All()[0].Service + ":" + id
		}
		if topic != "" {
			id += ":" + topic
		}
		*ref, err = services.Namings().ParsePlace(id)
		if err != nil && !namesService {
			err = fmt.Errorf("%w, or start with the name of its service, as in slack:C0123456789", err)
		}
		if err != nil {
			return usageError(cmd, fmt.Errorf("that is no chat's id: %w; send /status in the chat to see its id and topic", err))
		}
		return nil
	}
	return cmd
}

func (a *app) chatsAddCommand() *cobra.Command {
	var ref approval.Place
	var binding api.ChatBinding
	cmd := &cobra.Command{
		Use: "add --id=ID", Short: "Bind a chat or topic, or set its limits", Args: takes(),
		Long: "Bind a chat or topic with exactly these limits, in place of any that it had.\n" +
			"An enrolled person can also send /bind in the chat, which never widens them.",
		Example: "  assent chats add --id=-1001234567890\n  assent chats add --id=-1001234567890 --topic 42 --project shop --brief",
	}
	cmd.Flags().StringArrayVar(&binding.Projects, "project", nil, "ask there only about this `PROJECT`; repeat for more")
	cmd.Flags().BoolVar(&binding.Brief, "brief", false, "show only agent, tool and status there, and offer only Deny")
	return a.asAdmin(addChatFlags(cmd, &ref), server.CreateStore, func(ctx context.Context, gate administration, _ []string) error {
		binding.Place = ref.String()
		bound, err := gate.AddChat(ctx, binding)
		if err != nil {
			return err
		}
		say("Chat %s is bound. Projects: %s.", ref, redact.Line(projectsInEffect(bound.Projects, bound.NoProjects)))
		a.warnAll(bound.Warnings)
		return nil
	})
}

// chatItem has ID and Topic too if they are numbers.
type chatItem struct {
	api.Chat
	ID    int64 `json:"id,omitempty"`
	Topic int64 `json:"topic,omitempty"`
}

func (c chatItem) row() []string {
	shows := "everything"
	if c.Brief {
		shows = "brief"
	}
	place := placeOf(c.Chat)
	id := strings.TrimPrefix(place.Whole().String(), services.All()[0].Service+":")
	return safe(id, cmp.Or(place.Topic, "-"), cmp.Or(c.Title, "-"), projectsInEffect(c.Projects, c.NoProjects), shows,
		cmp.Or(c.Problem, "-"), cmp.Or(c.BoundBy, "-"))
}

func placeOf(chat api.Chat) approval.Place {
	var place approval.Place
	_ = place.UnmarshalText([]byte(chat.Place)) // it checks nothing, and cannot fail
	return place
}

func (a *app) chatsListCommand() *cobra.Command {
	list := listing[chatItem]{header: "ID\tTOPIC\tTITLE\tPROJECTS\tSHOWS\tPROBLEM\tBOUND BY", empty: "No chat is bound.", row: chatItem.row}
	cmd := list.addFlag(&cobra.Command{Use: "list", Short: "List the bound chats, with their projects and who bound them", Example: "  assent chats list", Args: takes()})
	return a.asAdmin(cmd, server.OpenStore, func(ctx context.Context, gate administration, _ []string) error {
		chats, err := gate.Chats(ctx)
		if err != nil {
			return err
		}
		var items []chatItem
		for _, chat := range chats {
			place := placeOf(chat)
			items = append(items, chatItem{Chat: chat, ID: numberOrZero(place.ID), Topic: numberOrZero(place.Topic)})
		}
		return list.print(items)
	})
}

func (a *app) chatsRemoveCommand() *cobra.Command {
	var ref approval.Place
	cmd := &cobra.Command{Use: "remove --id=ID", Short: "Unbind a chat or topic", Example: "  assent chats remove --id=-1001234567890", Args: takes()}
	return a.asAdmin(addChatFlags(cmd, &ref), server.OpenStore, func(ctx context.Context, gate administration, _ []string) error {
		ended, err := gate.RemoveChat(ctx, ref.String())
		if err != nil {
			return err
		}
		for _, chat := range ended {
			say("Chat %s is no longer bound.", redact.Line(chat.Place))
		}
		return nil
	})
}

// projectsInEffect words the limit of a chat or token, whose owner may have left it no project.
func projectsInEffect(projects []string, none bool) string {
	if none {
		return "none (its owner lacks " + strings.Join(projects, ", ") + ")"
	}
	return projectList(projects)
}

func projectList(projects []string) string { return cmp.Or(strings.Join(projects, ", "), "all") }
