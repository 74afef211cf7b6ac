package telegramtest_test

import (
	"context"
	"fmt"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/test/check"
)

func Example() {
	ctx := context.Background()
	tg := check.Must(telegramtest.Start(telegramtest.Options{}))
	defer tg.Close()
	ana := tg.NewUser(111, "Ana", "ana")
	chat := tg.Private(ana)

	bot, done := newBot(tg), make(chan struct{})
	go func() {
		defer close(done)
		check.Must(bot.SendMessage(ana.ID, "May I?", &gotgbot.SendMessageOpts{ReplyMarkup: approveButton()}))
		query := check.Must(bot.GetUpdates(&gotgbot.GetUpdatesOpts{Timeout: 30}))[0].CallbackQuery
		check.Must(query.Answer(bot, &gotgbot.AnswerCallbackQueryOpts{Text: query.From.FirstName + " said " + query.Data}))
	}()

	card := check.Must(chat.WaitMessage(ctx, telegramtest.HasButton("Approve")))
	tap := check.Must(tg.Tap(ana, card, "Approve"))
	fmt.Println(card)
	fmt.Println(check.Must(tap.Wait(ctx)).Text)
	<-done
	// Output:
	// #1 Assent: "May I?" [✅ Approve]
	// Ana said yes
}
