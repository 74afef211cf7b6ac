package slack

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/internal/util/health"
	"github.com/slack-go/slack"
)

const (
	// setupLook is how often the gate asks Slack about its scopes and channels.
	setupLook = time.Minute
	// channelsPerLook keeps a look well inside Slack's 50 such calls a minute.
	channelsPerLook = 20
	// censusEvery is how often the gate counts the app's sockets while nothing is amiss. A count
	// takes a further socket for a moment, and a press that is on its way there at its end is lost.
	censusEvery = 5 * time.Minute
	// rivalAfter is how long the count must stay too high. Slack goes on counting a dead socket for a while.
	rivalAfter = 45 * time.Second
)

const problemRival = "Another program is connected with this Slack app's token, such as a second gate, and takes a share of the presses. " +
	"Stop it, or give each gate an app of its own."

// cardScopes are what cards, dialogs and the slash command need.
func cardScopes() []string {
	return []string{"chat:write", "commands", "im:write", "files:write", "files:read", "channels:read", "groups:read"}
}

// messageScopes let the app hear what people write to it.
func messageScopes() []string { return []string{"app_mentions:read", "im:history"} }

// scopes are the least that the gate needs. Whatever can be said in a reply to a card has a dialog too.
func scopes(turns bool) []string {
	if turns {
		return slices.Concat(cardScopes(), messageScopes())
	}
	return cardScopes()
}

func (id identity) missingScopes(turns bool) []string {
	return slices.DeleteFunc(scopes(turns), func(scope string) bool { return id.scopes == nil || slices.Contains(id.scopes, scope) })
}

// census compares the sockets that Slack counts for the app with this gate's own.
type census struct {
	mu        sync.Mutex
	own, open int // own includes those that are being dialled
	countedAt time.Time
	// tooManySince is the first of the latest counts that were all too high.
	tooManySince time.Time
}

func (c *census) dial() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.own++
}

func (c *census) greet(connections int, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open++
	c.countedAt = now
	if connections <= c.own {
		c.tooManySince = time.Time{}
	} else if c.tooManySince.IsZero() {
		c.tooManySince = now
	}
}

func (c *census) hangUp(greeted bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.own--
	if greeted {
		c.open--
	}
}

func (c *census) anyOpen() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.open > 0
}

// due reports whether to count now. The first count is soon after the start, since the gate's own
// sockets may then have hidden a rival's by being dialled together.
func (c *census) due(now time.Time, first bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.open > 0 && (first || !c.tooManySince.IsZero() || now.Sub(c.countedAt) >= censusEvery)
}

func (c *census) hasRival() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.tooManySince.IsZero() && c.countedAt.Sub(c.tooManySince) >= rivalAfter
}

// watchSetup looks for what Slack reports in no other way, until ctx ends.
func (l *listener) watchSetup(ctx context.Context) {
	self := l.self
	for look := 0; ; look++ {
		next := l.Clock.Now().Add(setupLook)
		var err error
		if look > 0 {
			self, err = l.identify(ctx)
			l.timeline.set(self.at, l.Clock.Now())
			l.countSockets(ctx, look == 1)
		}
		missing := self.missingScopes(l.turns)
		switch {
		case ctx.Err() != nil:
		case asCallError(err).needsOperator():
			l.Monitor.Failed(ctx, chat.Setup, asCallError(err).problem())
		case err != nil: // the sockets and the sends report an outage
		case len(missing) > 0:
			l.Monitor.Failed(ctx, chat.Setup, health.Problem{Cause: health.Refused, Message: lacksScopes(missing)})
		case l.sockets.hasRival():
			l.Monitor.Failed(ctx, chat.Setup, health.Problem{Cause: health.Conflict, Message: problemRival})
		default:
			l.Monitor.Worked(ctx, chat.Setup)
		}
		l.checkChannels(ctx, look*channelsPerLook)
		if !clock.SleepUntil(ctx, l.Clock, next) {
			return
		}
	}
}

// countSockets opens a socket for the count in its hello, if one is due.
func (l *listener) countSockets(ctx context.Context, first bool) {
	if !l.sockets.due(l.Clock.Now(), first) {
		return
	}
	open, end := context.WithTimeout(ctx, callTimeout)
	defer end()
	_ = l.serveSocket(ctx, open, end) // the next look tries again
}

// checkChannels records whether the bot is in some of the bound channels, from an offset in their list.
func (l *listener) checkChannels(ctx context.Context, offset int) {
	bound, _ := l.host.BoundChats(ctx) // the store reports its own faults
	channels := channelsOf(bound)
	for i := range min(len(channels), channelsPerLook) {
		channel := channels[(offset+i)%len(channels)]
		member, err := l.isMember(ctx, channel.ID)
		outside := l.notInChannel(channel.Place)
		switch {
		case err != nil:
			return
		case !member:
			_ = l.host.AccessChanged(ctx, chat.Event{}, channel.Whole(), outside)
		case channel.Problem == outside: // any other problem lasts until a message gets through
			_ = l.host.AccessChanged(ctx, chat.Event{}, channel.Whole(), "")
		}
	}
}

// channelsOf keeps one binding of each channel, and no direct messages. Bindings come sorted.
func channelsOf(bound []approval.Chat) []approval.Chat {
	channels := slices.DeleteFunc(slices.Clone(bound), func(c approval.Chat) bool { return isPrivate(c.ID) })
	return slices.CompactFunc(channels, func(a, b approval.Chat) bool { return a.ID == b.ID })
}

func (c *client) isMember(ctx context.Context, channel string) (member bool, err error) {
	err = c.call(ctx, "conversations.info", func(ctx context.Context) error {
		found, err := c.api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: channel})
		member = err == nil && found.IsMember && !found.IsArchived
		return err
	})
	if asCallError(err).botIsOutside() { // as Slack says of a private channel
		return false, nil
	}
	return member, err
}

// warnIfOutside follows the binding of a channel. A slash command works where the bot is no member, and cards do not.
func (l *listener) warnIfOutside(ctx context.Context, channel approval.Place, from origin) {
	bound, _ := l.host.BoundChats(ctx) // the store reports its own faults
	if !slices.ContainsFunc(bound, func(c approval.Chat) bool { return c.Place == channel }) {
		return
	}
	member, err := l.isMember(ctx, channel.ID)
	if err == nil && !member {
		_ = l.host.AccessChanged(ctx, chat.Event{}, channel, l.notInChannel(channel)) // the next look does the same
		_ = l.whisper(ctx, from, new(card.Text).Plain("I am not in this channel, so no card can come here yet. Add me with ").
			Code("/invite @"+l.self.name).Message())
	}
}
