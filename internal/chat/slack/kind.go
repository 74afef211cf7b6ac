package slack

import (
	"regexp"

	"github.com/assent/assent/internal/chat"
)

const (
	botTokenVariable = "ASSENT_SLACK_BOT_TOKEN"
	appTokenVariable = "ASSENT_SLACK_APP_TOKEN"
)

// Kind describes Slack to the table of services.
func Kind() chat.Kind {
	botToken := &chat.Token{
		Name: "bot token", Variable: botTokenVariable, Pattern: `xoxb-[\w-]{10,}`,
		Advice: "which starts with xoxb-; copy the Bot User OAuth Token from the app's OAuth & Permissions page",
	}
	appToken := &chat.Token{
		Name: "app-level token", Variable: appTokenVariable, Pattern: `xapp-[\w-]{10,}`,
		Advice: "which starts with xapp-; make an App-Level Token with the scope connections:write on the app's Basic Information page",
	}
	isCommand := func(value string) bool { return regexp.MustCompile(`^/[a-z0-9_-]{1,31}$`).MatchString(value) }
	const wantFile = "the path of a file that holds the token, and not the token itself"
	return chat.Kind{
		Naming: naming(),
		Settings: []chat.Setting{
			{Key: "api_url", Type: chat.Address, Default: "https://slack.com/api", Want: `an address with no token in it, such as "https://slack.com/api"`},
			{Key: "bot_token_file", Type: chat.SecretFile, Token: botToken, Want: wantFile},
			{Key: "app_token_file", Type: chat.SecretFile, Token: appToken, Want: wantFile},
			{Key: "command", Default: "/assent", Valid: isCommand, Want: `a slash and up to 31 of a-z, 0-9, _ and -, such as "/assent"`},
		},
		Open:    open,
		Examine: examine,
		Subject: func(chat.Settings) string { return Name },
		Invite: func(settings chat.Settings, username, code string) chat.Invitation {
			return chat.Invitation{Where: "in Slack, in your direct messages with @" + username, Command: settings.Values["command"] + " bind " + code}
		},
		HowToSetUp:  "follow what `assent slack manifest` prints",
		AccountHelp: "their Slack team id and member id, as `TEAM/USER`",
		Tools:       []chat.Tool{{Name: "manifest", Short: "Print the manifest of a Slack app for this gate, and how to install it", Run: manifest}},
	}
}
