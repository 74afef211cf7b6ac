package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"
)

const (
	callTimeout   = 15 * time.Second
	uploadTimeout = 90 * time.Second
	maxTokenBytes = 80
)

// Mode is how updates reach the gate. The zero value is Poll.
type Mode string

// The modes.
const (
	Poll    Mode = "poll"    // the gate fetches them
	Webhook Mode = "webhook" // Telegram posts them
	Relay   Mode = "relay"   // the application that owns the bot passes them on
)

// Pushed reports whether updates come through Receive.
func (m Mode) Pushed() bool { return m == Webhook || m == Relay }

// Config says which bot to be, and where. An empty APIURL is Telegram's own.
type Config struct {
	Token, APIURL string
	Mode          Mode
	// WebhookURL and Secret are what Webhook mode registers.
	WebhookURL, Secret string
}

// client is a Bot API client whose errors never hold the token.
type client struct {
	api       *gotgbot.Bot
	id        int64
	transport *http.Transport
}

// observer is told how each call ended, with nil for a success. A call that was cancelled, and an edit
// that changed nothing, are neither a success nor a failure.
type observer func(ctx context.Context, method string, failure *callError)

// newClient echoes neither setting in an error, since a mistake can put the token in either.
func newClient(config Config, observe observer) (*client, error) {
	token := strings.TrimSpace(config.Token)
	if len(token) > maxTokenBytes || !regexp.MustCompile(`^[1-9][0-9]{0,17}:[A-Za-z0-9_-]+$`).MatchString(token) {
		return nil, errors.New("the Telegram bot token is not of the form 123456789:ABC-def…; " +
			"copy the whole token from @BotFather, with no quotes, into ASSENT_TELEGRAM_TOKEN or telegram.token_file")
	}
	address := strings.TrimRight(cmp.Or(config.APIURL, gotgbot.DefaultAPIURL), "/")
	parsed, err := url.Parse(address)
	isHTTP := err == nil && (parsed.Scheme == "https" || parsed.Scheme == "http") && parsed.Hostname() != ""
	if !isHTTP || strings.ContainsAny(address, "?#") || strings.Contains(address, token) {
		return nil, errors.New("telegram.api_url must be a plain address such as https://api.telegram.org, " +
			"with no query and no bot token in it; correct it, or leave it out")
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 32, IdleConnTimeout: time.Minute,
		// Without pings, a connection that died while the machine slept would be used for minutes.
		HTTP2: &http.HTTP2Config{SendPingTimeout: callTimeout},
	}
	_, secret, _ := strings.Cut(token, ":")
	api, err := gotgbot.NewBot(token, &gotgbot.BotOpts{DisableTokenCheck: true, BotClient: scrubber{
		secret: secret, observe: observe,
		BotClient: &gotgbot.BaseBotClient{
			DefaultRequestOpts: &gotgbot.RequestOpts{APIURL: address, Timeout: callTimeout},
			Client: http.Client{
				Transport: transport,
				// A redirect would carry the token to another address, as the referrer.
				CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			},
		},
	}})
	if err != nil {
		return nil, err
	}
	return &client{api: api, id: api.Id, transport: transport}, nil
}

func (c *client) close() { c.transport.CloseIdleConnections() }

// scrubber replaces every error with a callError, which keeps nothing of the request.
type scrubber struct {
	gotgbot.BotClient
	secret  string
	observe observer
}

func (s scrubber) RequestWithContext(
	ctx context.Context, token, method string, params map[string]any, opts *gotgbot.RequestOpts,
) (json.RawMessage, error) {
	result, err := s.BotClient.RequestWithContext(ctx, token, method, params, opts)
	if err == nil && string(result) == "null" {
		err = errors.New("it holds no result") // which the library would pass on as a nil pointer
	}
	if err != nil {
		e := newCallError(err, s.secret)
		if !errors.Is(ctx.Err(), context.Canceled) && !e.says("message is not modified") {
			s.observe(ctx, method, e)
		}
		return nil, e
	}
	s.observe(ctx, method, nil)
	return result, nil
}
