package slack_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/slack"
	"github.com/assent/assent/internal/chat/slack/slacktest"
	"github.com/assent/assent/test/check"
	slackgo "github.com/slack-go/slack"
)

// examine is what doctor prints of a Slack app.
func examine(t *testing.T, settings chat.Settings, running bool, chats ...approval.Chat) string {
	t.Helper()
	var printed strings.Builder
	printer := func(mark string) func(string, string, ...any) {
		return func(_, format string, args ...any) { fmt.Fprintf(&printed, mark+" "+format+"\n", args...) }
	}
	slack.Kind().Examine(t.Context(), chat.Checkup{
		Settings: settings, Running: running, Chats: chats, OK: printer("ok"), Note: printer("note"), Fail: printer("FAIL"),
	})
	return printed.String()
}

func TestAMissingScopeIsNamed(t *testing.T) {
	s := newScene(t)
	s.slack.SetScopes(slices.DeleteFunc(slacktest.DefaultScopes(), func(scope string) bool { return scope == "files:read" })...)
	s.nextLook(1)
	check.Contains(t, s.problem(), "lacks the scope files:read", "reinstall")
	check.Contains(t, examine(t, s.Settings(), true), "FAIL The Slack app lacks the scope files:read")
	s.slack.SetScopes(slacktest.DefaultScopes()...)
	s.nextLook(2)
	check.Equal(t, s.problem(), "")
}

func TestAChannelWithoutTheBotIsNamedBeforeAnyCardFails(t *testing.T) {
	s := newScene(t)
	problemOf := func(channel string) string {
		return check.Must(s.Store.Directory(t.Context())).Binding(slack.Place(channel, "")).Problem
	}
	s.slack.AddChannel("C0SECRET", slacktest.Private, slacktest.WithoutBot)
	s.slack.AddChannel("C0PUBLIC", slacktest.WithoutBot)
	secret := approval.Chat{Place: slack.Place("C0SECRET", "")}
	s.Limit(secret)
	check.Contains(t, examine(t, s.Settings(), true, secret), "FAIL The bot is not in the Slack channel C0SECRET")
	s.nextLook(1)
	check.Contains(t, problemOf("C0SECRET"), "/invite")
	check.Equal(t, problemOf(ops), "")
	s.slack.InviteBot("C0SECRET")
	s.nextLook(2)
	check.Equal(t, problemOf("C0SECRET"), "")

	s.Tell(ana, slack.Place("C0PUBLIC", ""), "/bind", "I am not in this channel")
	check.Contains(t, problemOf("C0PUBLIC"), "/invite")
}

func TestASecondGateIsNamedUntilItGoes(t *testing.T) {
	s := newScene(t)
	leave := s.slack.OpenRivalSocket()
	s.nextLook(1)
	check.Equal(t, s.problem(), "") // It could be a dead socket.
	s.nextLook(2)
	check.Contains(t, s.problem(), "a second gate")
	leave()
	s.nextLook(3)
	check.Equal(t, s.problem(), "")
}

func TestDoctorWithNoGateRunning(t *testing.T) {
	emulator := slacktest.New(t)
	settings := settingsOf(emulator)
	check.Equal(t, examine(t, settings, false), "ok @assent accepts the token, and has every scope that the gate needs\n")
	leave := emulator.OpenRivalSocket()
	check.Contains(t, examine(t, settings, false), "FAIL Another program is connected")
	leave()

	for key, want := range map[string]string{"bot_token_file": "rejects the bot token", "app_token_file": "rejects the app-level token"} {
		wrong := settingsOf(emulator)
		wrong.Tokens[key] += "-revoked"
		printed := examine(t, wrong, false)
		if !strings.Contains(printed, "FAIL Slack "+want) || strings.Contains(printed, "emulator-only") {
			t.Errorf("with a wrong %s: %s", key, printed)
		}
	}
	emulator.SetDown(true)
	check.Contains(t, examine(t, settings, false), "FAIL Cannot reach Slack")
}

func TestTheManifestLetsTheAppHearRepliesWithOrWithoutAChatAgent(t *testing.T) {
	const want = "[chat:write commands im:write files:write files:read channels:read groups:read app_mentions:read im:history] " +
		"[channel_id_changed app_mention message.im]"
	for _, turns := range []bool{false, true} {
		output, advice, err := slack.Kind().Tools[0].Run(chat.Settings{Values: map[string]string{"command": "/gate"}, Turns: turns})
		check.NoError(t, err)
		var app, linked slackgo.Manifest
		check.NoError(t, json.Unmarshal([]byte(output), &app))
		check.Equal(t, fmt.Sprint(app.OAuthConfig.Scopes.Bot, app.Settings.EventSubscriptions.BotEvents), want)
		check.Equal(t, app.Settings.SocketModeEnabled && app.Settings.Interactivity.IsEnabled, true)
		check.Equal(t, app.Features.SlashCommands[0].Command, "/gate")
		check.Contains(t, app.Features.SlashCommands[0].UsageHint, "agents", "away", "here")

		link := check.Must(url.Parse(regexp.MustCompile(`https://\S+`).FindString(advice)))
		check.NoError(t, json.Unmarshal([]byte(link.Query().Get("manifest_json")), &linked))
		check.DeepEqual(t, linked, app)
	}
}
