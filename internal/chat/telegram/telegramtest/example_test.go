package telegramtest_test

import (
	"context"
	"fmt"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/assent/assent/internal/chat/telegram/telegramtest"
)

func Example() {
	ctx := context.Background()
	tg := must(telegramtest.Start(telegramtest.Options{}))
	defer tg.Close()
	ana := tg.NewUser(111, "Ana", "ana")
	chat := tg.Private(ana)

	bot, done := newBot(tg), make(chan struct{})
	go func() {
		defer close(done)
		must(bot.SendMessage(ana.ID, "May I?", &gotgbot.SendMessageOpts{ReplyMarkup: approveButton()}))
		query := must(bot.GetUpdates(&gotgbot.GetUpdatesOpts{Timeout: 30}))[0].CallbackQuery
		must(query.Answer(bot, &gotgbot.AnswerCallbackQueryOpts{Text: query.From.FirstName + " said " + query.Data}))
	}()

	card := must(chat.WaitMessage(ctx, telegramtest.HasButton("Approve")))
	tap := must(tg.Tap(ana, card, "Approve"))
	fmt.Println(card)
	fmt.Println(must(tap.Wait(ctx)).Text)
	<-done
	// Output:
	// #1 Assent: "May I?" [✅ Approve]
	// Ana said yes
}
