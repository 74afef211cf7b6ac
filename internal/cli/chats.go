package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/services"
	"github.com/assent/assent/internal/directory"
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
	cmd.Flags().StringVar(&id, "id", "", "the chat's `ID` as /status shows it there, after SERVICE: unless it is Telegram's")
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
	var projects []string
	var brief bool
	cmd := &cobra.Command{
		Use: "add --id=ID", Short: "Bind a chat or topic, or set its limits", Args: takes(),
		Long: "Bind a chat or topic with exactly these limits, in place of any that it had.\n" +
			"An enrolled person can also send /bind in the chat, which never widens them.",
		Example: "  assent chats add --id=-1001234567890\n  assent chats add --id=-1001234567890 --topic 42 --project shop --brief",
		RunE: a.administer(server.CreateStore, func(ctx context.Context, db database, _ []string) error {
			naming, _ := services.Namings().Of(ref.Service)
			chat, err := db.AddChat(ctx, directory.Operator(), approval.Chat{Place: ref, Private: naming.IsPrivate(ref.ID), Projects: projects, Brief: brief})
			if err == nil {
				say("Chat %s is bound. Projects: %s.", chat.Place, redact.Line(projectList(chat.Projects)))
			}
			return err
		}),
	}
	cmd.Flags().StringArrayVar(&projects, "project", nil, "ask there only about this `PROJECT`; repeat for more")
	cmd.Flags().BoolVar(&brief, "brief", false, "show only agent, tool and status there, and offer only Deny")
	return addChatFlags(cmd, &ref)
}

// chatItem has ID and Topic too if they are numbers.
type chatItem struct {
	Chat     approval.Place `json:"chat"`
	ID       int64          `json:"id,omitempty"`
	Topic    int64          `json:"topic,omitempty"`
	Title    string         `json:"title,omitempty"`
	Projects []string       `json:"projects"`
	Brief    bool           `json:"brief"`
	Problem  string         `json:"problem,omitempty"`
}

func (c chatItem) row() []string {
	shows := "everything"
	if c.Brief {
		shows = "brief"
	}
	id := strings.TrimPrefix(c.Chat.Whole().String(), services.All()[0].Service+":")
	return safe(id, cmp.Or(c.Chat.Topic, "-"), cmp.Or(c.Title, "-"), projectList(c.Projects), shows, cmp.Or(c.Problem, "-"))
}

func (a *app) chatsListCommand() *cobra.Command {
	list := listing[chatItem]{header: "ID\tTOPIC\tTITLE\tPROJECTS\tSHOWS\tPROBLEM", empty: "No chat is bound.", row: chatItem.row}
	return list.addFlag(&cobra.Command{
		Use: "list", Short: "List the bound chats", Example: "  assent chats list", Args: takes(),
		RunE: a.administer(server.OpenStore, func(_ context.Context, db database, _ []string) error {
			var items []chatItem
			dir := db.store.LastDirectory()
			for _, c := range dir.Chats {
				owner, _ := dir.PersonByAccount(c.Owner())
				if c.Bound {
					items = append(items, chatItem{
						Chat: c.Place, ID: numberOrZero(c.ID), Topic: numberOrZero(c.Topic), Title: cmp.Or(c.Title, owner.Name),
						Projects: append([]string{}, c.Projects...), Brief: c.Brief, Problem: c.Problem,
					})
				}
			}
			return list.print(items)
		}),
	})
}

func (a *app) chatsRemoveCommand() *cobra.Command {
	var ref approval.Place
	return addChatFlags(&cobra.Command{
		Use: "remove --id=ID", Short: "Unbind a chat or topic", Example: "  assent chats remove --id=-1001234567890", Args: takes(),
		RunE: a.administer(server.OpenStore, func(ctx context.Context, db database, _ []string) error {
			if err := db.RemoveChat(ctx, directory.Operator(), ref); err != nil {
				return err
			}
			say("Chat %s is no longer bound.", ref)
			return nil
		}),
	}, &ref)
}

func projectList(projects []string) string { return cmp.Or(strings.Join(projects, ", "), "all") }
