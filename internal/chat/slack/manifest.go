package slack

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/assent/assent/internal/chat"
)

const installSteps = `
To make this app, and get its two tokens:

1. Open this link, pick your workspace, and press Create:
   https://api.slack.com/apps?new_app=1&manifest_json=%s
2. Under OAuth & Permissions, press Install, and copy the Bot User OAuth Token.
3. Under Basic Information, make an App-Level Token with the scope connections:write, and copy it.
4. Start the gate with the first in %s, and the second in %s.
5. Run %s, and send what it prints to the app.`

// manifest describes the gate's app. It hears mentions and direct messages even with no chat agent,
// since a reply in a card's thread would otherwise be lost without a word.
func manifest(settings chat.Settings) (output, advice string, err error) {
	type object = map[string]any
	events := []string{"channel_id_changed", "app_mention", "message.im"}
	app := object{
		"display_information": object{"name": "Assent", "description": "Asks you before an agent acts"},
		"features": object{
			"app_home": object{"messages_tab_enabled": true, "messages_tab_read_only_enabled": false},
			"bot_user": object{"display_name": "assent"},
			"slash_commands": []object{{
				"command": settings.Values["command"], "description": "Pending requests, live agents, grants and the gate's state",
				"usage_hint": "pending | agents | away | here | login | help", "should_escape": false,
			}},
		},
		"oauth_config": object{"scopes": object{"bot": slices.Concat(cardScopes(), messageScopes())}},
		"settings": object{
			"socket_mode_enabled": true, "token_rotation_enabled": false,
			"interactivity": object{"is_enabled": true}, "event_subscriptions": object{"bot_events": events},
		},
	}
	indented, indentErr := json.MarshalIndent(app, "", "  ")
	compact, compactErr := json.Marshal(app)
	inLink := strings.ReplaceAll(url.QueryEscape(string(compact)), "+", "%20")
	return string(indented), fmt.Sprintf(installSteps, inLink, botTokenVariable, appTokenVariable, "`assent pair NAME`"), errors.Join(indentErr, compactErr)
}
