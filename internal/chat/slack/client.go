package slack

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/assent/assent/internal/chat"
	"github.com/slack-go/slack"
)

const (
	callTimeout   = 15 * time.Second
	uploadTimeout = 90 * time.Second
)

// client makes calls to Slack whose errors hold no secret.
type client struct {
	api                *slack.Client
	http               *http.Client
	address            string
	botToken, appToken string
	failed             func(method, code string)
}

func newClient(settings chat.Settings, failed func(method, code string)) *client {
	c := &client{
		address:  strings.TrimRight(settings.Values["api_url"], "/") + "/",
		botToken: settings.Tokens["bot_token_file"], appToken: settings.Tokens["app_token_file"], failed: failed,
		http: &http.Client{
			Transport: &http.Transport{
				Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 32, IdleConnTimeout: time.Minute,
				// Without pings, a connection that died while the machine slept would be used for minutes.
				HTTP2: &http.HTTP2Config{SendPingTimeout: callTimeout},
			},
			// A redirect could carry a token, which is in the body, to another address.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	c.api = slack.New(c.botToken, slack.OptionAPIURL(c.address), slack.OptionHTTPClient(c.http))
	return c
}

// call gives one call a time limit, counts its failure, and turns that into a *callError.
func (c *client) call(ctx context.Context, method string, do func(context.Context) error) error {
	limit := callTimeout
	if method == methodUpload {
		limit = uploadTimeout
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := do(limited)
	if err == nil {
		return nil
	}
	e := c.newCallError(method, err)
	if ctx.Err() == nil {
		c.failed(method, cmp.Or(e.code, "none"))
	}
	return e
}

// identity is what Slack says of the bot.
type identity struct {
	name, userID, botID string
	teamID              string
	onGrid              bool      // its workspace is one of an organisation's
	at                  time.Time // on Slack's clock, in whole seconds; zero if Slack did not say
	scopes              []string  // nil if Slack did not say
}

func (c *client) identify(ctx context.Context) (self identity, err error) {
	err = c.call(ctx, "auth.test", func(ctx context.Context) error {
		found, err := c.api.AuthTestContext(ctx)
		if err != nil {
			return err
		}
		self = identity{name: found.User, userID: found.UserID, botID: found.BotID, teamID: found.TeamID, onGrid: found.EnterpriseID != ""}
		self.at, _ = http.ParseTime(found.Header.Get("Date"))
		for _, listed := range found.Header.Values("X-OAuth-Scopes") {
			self.scopes = strings.Split(strings.ReplaceAll(listed, " ", ""), ",")
		}
		return nil
	})
	return self, err
}
