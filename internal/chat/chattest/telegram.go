package chattest

import (
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/gate/gatetest"
)

// TelegramSettings are those of a bot that polls an emulator.
func TelegramSettings(emulator *telegramtest.Server) chat.Settings {
	return chat.Settings{Values: map[string]string{"api_url": emulator.URL()}, Tokens: map[string]string{"token_file": emulator.Token()}}
}

// RunTelegram is Run for one bot that polls an emulator.
func RunTelegram(w *gatetest.World, emulator *telegramtest.Server) (stop func()) {
	bots, _ := NewBots(w, telegram.Kind(), TelegramSettings(emulator), nil)
	return Run(w, bots)
}
