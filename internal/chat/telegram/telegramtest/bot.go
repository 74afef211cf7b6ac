package telegramtest

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"
)

const (
	maxCommands         = 100
	maxDescriptionRunes = 256
	maxSecretBytes      = 256
)

// Patterns are compiled where they are used, because the demo links this package into the binary.
const (
	commandName  = `^[a-z0-9_]+$`
	secretFormat = `^[\w-]*$`
)

type webhook struct {
	url, path, secret string
	lastError         string
	lastErrorDate     int64
	lastSet           time.Time
}

func (s *Server) getMe(context.Context, params) reply {
	return ok(struct {
		User
		CanJoinGroups bool `json:"can_join_groups"`
		CanReadAll    bool `json:"can_read_all_group_messages"`
	}{botUser(), true, s.opts.NoPrivacy})
}

func (s *Server) getWebhookInfo(context.Context, params) reply {
	return ok(struct {
		URL               string   `json:"url"`
		CustomCertificate bool     `json:"has_custom_certificate"`
		Pending           int      `json:"pending_update_count"`
		Allowed           []string `json:"allowed_updates,omitempty"`
		LastError         string   `json:"last_error_message,omitempty"`
		LastErrorDate     int64    `json:"last_error_date,omitempty"`
	}{s.webhook.url, false, len(s.queue.live(s.now())), s.queue.allowed, s.webhook.lastError, s.webhook.lastErrorDate})
}

func (s *Server) setWebhook(ctx context.Context, p params) reply {
	if p.text("url") == "" {
		return s.deleteWebhook(ctx, p)
	}
	if !s.opts.NoRateLimits && s.now().Sub(s.webhook.lastSet) < time.Second {
		return fail(tooManyRequests(1))
	}
	s.webhook.lastSet = s.now()
	address, err := url.Parse(p.text("url"))
	switch secret := p.text("secret_token"); {
	case len(secret) > maxSecretBytes:
		return fail(badRequest("secret token is too long"))
	case !regexp.MustCompile(secretFormat).MatchString(secret):
		return fail(badRequest("secret token contains unallowed characters"))
	case err != nil || address.Scheme != "https" || address.Host == "":
		return fail(badRequest("bad webhook: An HTTPS URL must be provided for webhook"))
	case !slices.Contains([]string{"", "443", "80", "88", "8443"}, address.Port()):
		return fail(badRequest("bad webhook: Webhook can be set up only on ports 80, 88, 443 or 8443"))
	}
	s.webhook = webhook{url: p.text("url"), path: address.RequestURI(), secret: p.text("secret_token"), lastSet: s.now()}
	s.queue.setAllowed(p.text("allowed_updates"))
	s.dropPendingIfAsked(p)
	s.displacePoll("terminated by setWebhook request")
	return reply{result: true, description: "Webhook was set"}
}

func (s *Server) deleteWebhook(_ context.Context, p params) reply {
	s.dropPendingIfAsked(p)
	if s.webhook.url == "" {
		return reply{result: true, description: "Webhook is already deleted"}
	}
	s.webhook.url = ""
	return reply{result: true, description: "Webhook was deleted"}
}

func (s *Server) dropPendingIfAsked(p params) {
	if p.flag("drop_pending_updates") {
		s.queue.remove(discarded, func(*update) bool { return true })
	}
}

func (s *Server) setMyCommands(_ context.Context, p params) reply {
	var commands []Command
	if json.Unmarshal([]byte(cmp.Or(p.text("commands"), "[]")), &commands) != nil {
		return fail(badRequest("can't parse commands JSON object"))
	}
	scope, err := object[struct{ Type string }](p, "scope", "BotCommandScope")
	if err != nil {
		return fail(err)
	}
	if len(commands) > maxCommands {
		return fail(badRequest("BOT_COMMANDS_TOO_MUCH"))
	}
	for _, c := range commands {
		if len(c.Command) > 32 || !regexp.MustCompile(commandName).MatchString(c.Command) {
			return fail(badRequest("BOT_COMMAND_INVALID"))
		}
		if blank(c.Description) || utf8.RuneCountInString(c.Description) > maxDescriptionRunes {
			return fail(badRequest("BOT_COMMAND_DESCRIPTION_INVALID"))
		}
	}
	s.commands[cmp.Or(scope.Type, "default")] = commands
	return ok(true)
}

// Commands returns the menu last set for a type of scope, such as "default" or "all_group_chats".
func (s *Server) Commands(scope string) []Command {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.commands[scope])
}
