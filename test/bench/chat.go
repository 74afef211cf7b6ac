package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/assent/assent/internal/chat/telegram/telegramtest"
)

// personAccount is the person's id on Telegram.
const personAccount = 111

// chat is the person's private chat with a bot, on an emulator that has Telegram's limits on rate.
type chat struct {
	server   *telegramtest.Server
	private  *telegramtest.Chat
	settings string // for assent.toml
}

func startChat(dir string) (*chat, error) {
	server, err := telegramtest.Start(telegramtest.Options{})
	if err != nil {
		return nil, err
	}
	tokenFile := filepath.Join(dir, "bot.token")
	if err := os.WriteFile(tokenFile, []byte(server.Token()), 0o600); err != nil {
		server.Close()
		return nil, err
	}
	person := server.NewUser(personAccount, personName, "")
	private := server.Private(person)
	private.Say(person, "/start") // a bot may not write first
	return &chat{server, private, fmt.Sprintf("[telegram]\napi_url = %q\ntoken_file = %q\n", server.URL(), tokenFile)}, nil
}

func (c *chat) cardsShown() (count int) {
	for _, message := range c.private.BotMessages() {
		if _, isCard := message.Button("Deny"); isCard {
			count++
		}
	}
	return count
}
