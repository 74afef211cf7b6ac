//go:build unix

package chaos

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/test/check"
)

// shownCard is a message of the bot's, on either service. It may turn out to be no card.
type shownCard struct {
	place   approval.Place
	id      approval.MessageID
	text    string
	buttons []string // their data
	edits   int
	// press presses its first button for nothing, and reports whether that reached the gate.
	press func() (reached bool)
}

// isTrueOf reports whether a card is closed, and tells how its request ended, with the amount and the answer that it had then.
func (m shownCard) isTrueOf(r api.Request) bool {
	_, answer, _ := strings.Cut(m.text, "Answer:")
	sameAnswer := slices.Equal(colourPattern.FindAllString(answer, -1), r.Answer)
	return len(m.buttons) == 0 && tellsEnding(m.text, r) && amountIn(m.text) == amountIn(r.Args) && sameAnswer
}

func (c *chaos) telegramCards() (cards []shownCard) {
	for _, chat := range c.chats {
		for _, m := range chat.BotMessages() {
			cards = append(cards, shownCard{
				place: telegram.Place(m.Chat, 0), id: approval.MessageID(strconv.FormatInt(m.ID, 10)), text: m.Text,
				buttons: telegramButtons(m), edits: m.Edits,
				press: func() bool {
					c.telegram.TapData(c.bystander.user, m, m.Buttons[0][0].Data)
					return true
				},
			})
		}
	}
	return cards
}

func (c *chaos) slackCards() (cards []shownCard) {
	for channel, place := range c.slackPlaces {
		presser := c.bystander.member
		if _, owner, isPrivate := strings.Cut(place.ID, "/"); isPrivate {
			presser = owner // The gate takes a press in direct messages to be in the presser's own.
		}
		for _, m := range c.slack.BotMessages(channel) {
			cards = append(cards, shownCard{
				place: place, id: approval.MessageID(channel + "/" + m.TS), text: m.Text, buttons: slackButtons(m), edits: m.Edits,
				press: func() bool { return !c.slack.ForgePress(presser, m, m.Buttons[0]).Lost() },
			})
		}
	}
	return cards
}

// settleCards first leaves the known cards to become true by themselves. A copy whose send was
// never confirmed cannot be known, and must become true once it is pressed.
func (c *chaos) settleCards(end *ending) {
	stored := func(m shownCard) (approval.Card, error) { return c.store.Read(c.t.Context()).CardAt(m.place, m.id) }
	unknown := func(m shownCard) bool {
		_, err := stored(m)
		return err != nil
	}
	// A card that was closed by an edit has no label on it.
	request := func(m shownCard) api.Request {
		if label := labelPattern.FindString(m.text); label != "" {
			return end.requests[label]
		}
		card, _ := stored(m) // what is unknown has no request
		return end.byID[card.RequestID]
	}
	// A reminder, a summary or a reply may name a request too, and has no ending to tell.
	isCard := func(m shownCard) bool { return isOpenCard(m.buttons) || m.edits > 0 || !unknown(m) }
	untrue := func() []shownCard {
		return slices.DeleteFunc(append(c.telegramCards(), c.slackCards()...), func(m shownCard) bool {
			r := request(m)
			return r.ID == "" || m.isTrueOf(r) || !isCard(m)
		})
	}

	var left []shownCard
	knownAreTrue := false
	// Slack takes 50 edits a minute, so what a long storm leaves gets as long as it keeps shrinking.
	for owed, before := c.staleCards(), math.MaxInt; !knownAreTrue && owed < before; owed, before = c.staleCards(), owed {
		c.t.Logf("cards that are owed an edit: %d", owed)
		knownAreTrue = check.Eventually(func() bool {
			left = slices.DeleteFunc(untrue(), unknown)
			return len(left) == 0
		})
	}
	if knownAreTrue {
		pressed := map[string]bool{}
		check.Eventually(func() bool {
			left = untrue()
			for _, m := range left {
				at := m.place.String() + " " + string(m.id)
				if len(m.buttons) > 0 && !pressed[at] && unknown(m) && m.press() {
					pressed[at] = true
					end.copies[m.place.Service]++
				}
			}
			return len(left) == 0
		})
	}
	for _, m := range left {
		card, _ := stored(m)
		c.breach(end, cardsTrue, request(m), "%s shows %q with the buttons %q, stored as %+v", m.place, m.text, m.buttons, card)
	}
}

func (c *chaos) staleCards() int { return len(check.Must(c.store.Read(c.t.Context()).StaleCards())) }
