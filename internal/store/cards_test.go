package store_test

import (
	"testing"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func TestOnlyTheNextUnsentCardsOfEachChatAreListed(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		s := storetest.Open(t, location, store.Options{})
		var late approval.Card
		check.NoError(t, s.Write(t.Context(), func(tx *store.Tx) (err error) {
			cardIn := func(chat string, backlog int) approval.Card {
				return approval.Card{RequestID: "r", Route: approval.Route{Chat: approval.Place{Service: "telegram", ID: chat}}, Backlog: int64(backlog)}
			}
			for chat, count := range map[string]int{"1": 3, "2": store.MostUnsent + 5, "3": 2} {
				for backlog := range count {
					if _, err := tx.AddCard(cardIn(chat, backlog)); err != nil {
						return err
					}
				}
			}
			late, err = tx.AddCard(cardIn("2", 0)) // of an agent that has nothing else pending
			return err
		}))
		stale := check.Must(s.Read(t.Context()).StaleCards())
		counts := map[string]int{}
		for _, card := range stale {
			counts[card.Chat.ID]++
		}
		check.DeepEqual(t, counts, map[string]int{"1": 3, "2": store.MostUnsent, "3": 2})
		check.Equal(t, stale[len(stale)-1].ID, late.ID)
	})
}
