package telegram

import (
	"net/url"

	"github.com/PaulSonOfLars/gotgbot/v2"
	"github.com/assent/assent/internal/chat"
)

// webhookPath is the route of the gate's API that takes updates.
const webhookPath = "/telegram/updates"

// Kind describes Telegram to the table of services.
func Kind() chat.Kind {
	token := &chat.Token{
		Name: "bot token", Variable: "ASSENT_TELEGRAM_TOKEN", Pattern: `\d{5,}:[\w-]{20,}`,
		Advice: "which looks like 123456789:AAH…; copy the whole token from @BotFather",
	}
	isMode := func(value string) bool { return Mode(value) == Poll || Mode(value).Pushed() }
	return chat.Kind{
		Naming: naming(),
		Settings: []chat.Setting{
			{Key: "api_url", Type: chat.Address, Default: gotgbot.DefaultAPIURL, Want: `an address with no token in it, such as "https://api.telegram.org"`},
			{Key: "token_file", Type: chat.SecretFile, Token: token, Want: "the path of a file that holds the bot token, and not the token itself"},
			{Key: "mode", Default: string(Poll), Valid: isMode, Want: `"poll", "webhook" or "relay"`},
			{Key: "secret_file", Type: chat.SecretFile, Want: "the path of a file that holds the secret, and not the secret itself"},
		},
		Check: check,
		Open: func(settings chat.Settings, env chat.Env) (chat.Service, error) {
			config, err := configOf(settings)
			if err != nil {
				return nil, err
			}
			return open(config, env)
		},
		Examine: examine,
		Subject: subject,
		Invite: func(_ chat.Settings, username, code string) chat.Invitation {
			return chat.Invitation{Link: "https://t.me/" + url.PathEscape(username) + "?start=" + code, Where: "to @" + username, Command: "/bind " + code}
		},
		HowToSetUp:  "send /newbot to https://t.me/BotFather",
		AccountHelp: "their numeric Telegram `ID`",
	}
}

func check(named func(path string) bool, values map[string]string) (mistakes []chat.Mistake) {
	mode := Mode(values["mode"])
	if mode.Pushed() && !named("telegram.secret_file") {
		mistakes = append(mistakes, chat.Mistake{Key: "mode", Message: "needs telegram.secret_file, the path of the secret that each update must carry"})
	}
	if mode == Webhook && !named("public_url") {
		mistakes = append(mistakes, chat.Mistake{Key: "mode", Message: "needs public_url at the top of the file, the address at which Telegram reaches the gate"})
	}
	return mistakes
}

func configOf(settings chat.Settings) (Config, error) {
	config := Config{Token: settings.Tokens["token_file"], APIURL: settings.Values["api_url"], Mode: Mode(settings.Values["mode"])}
	if config.Mode == Webhook {
		config.WebhookURL = settings.PublicURL + webhookPath
	}
	if !config.Mode.Pushed() {
		return config, nil
	}
	secret, err := settings.ReadSecret("secret_file")
	if err != nil {
		return config, err
	}
	config.Secret = secret
	return config, checkSecret(secret)
}
