package slack

import (
	"context"

	"github.com/assent/assent/internal/chat"
	"github.com/slack-go/slack/socketmode"
)

// examine opens a socket only while no gate runs, since that could take a running gate's press.
func examine(ctx context.Context, c chat.Checkup) (username string, healthy bool) {
	s := &service{client: newClient(c.Settings, func(string, string) {})}
	defer s.http.CloseIdleConnections()
	self, err := s.identify(ctx)
	if err != nil {
		c.Fail(Name, "%s", asCallError(err).problem().Message)
		return "", false
	}
	var problems []string
	if missing := self.missingScopes(c.Turns); len(missing) > 0 {
		problems = append(problems, lacksScopes(missing))
	}
	if !c.Running {
		problems = append(problems, s.examineSocket(ctx)...)
	}
	for _, problem := range problems {
		c.Fail(Name, "%s", problem)
	}
	if len(problems) == 0 {
		c.OK(Name, "@%s accepts the token, and has every scope that the gate needs", self.name)
	}
	for _, channel := range channelsOf(c.Chats) {
		if channel.Problem != "" { // which doctor prints with the chats
			continue
		}
		member, err := s.isMember(ctx, channel.ID)
		if err != nil {
			c.Note(Name, "cannot tell whether the bot is in every bound channel (%v)", err)
			break
		}
		if !member {
			c.Fail(Name, "%s", s.notInChannel(channel.Place))
		}
	}
	return self.name, len(problems) == 0
}

// examineSocket acknowledges nothing, so Slack sends a message that arrives meanwhile again.
func (c *client) examineSocket(ctx context.Context) (problems []string) {
	open, end := context.WithCancel(ctx)
	defer end()
	err := c.runSocket(open, socketEvents{
		hello: func(connections int) {
			if connections > 1 {
				problems = append(problems, problemRival)
			}
			end()
		},
		envelope: func(socketmode.Request, func(any)) {},
	})
	if err != nil {
		return []string{asCallError(err).problem().Message}
	}
	return problems
}
