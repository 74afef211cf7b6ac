package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"time"
)

// Config is assent.toml, with absolute paths. A zero duration or limit stands for the gate's default.
type Config struct {
	Home     Home
	Listen   string
	Database string // a file's path, or a PostgreSQL URL

	Expires         time.Duration
	CallerGrace     time.Duration
	GrantExpires    time.Duration
	PendingPerAgent int
	Queue           bool

	TelegramAPIURL    string
	TelegramTokenFile string
	TelegramMode      string
}

// keys lists what assent.toml may hold. A new key is a field above and a line here.
func (c *Config) keys() []key {
	return []key{
		text("listen", &c.Listen, address, `a host and port in quotes, such as "127.0.0.1:7420"`),
		text("database", &c.Database, c.Home.database, "a file's path or a postgres:// URL, in quotes"),
		duration("defaults.expires", &c.Expires),
		duration("defaults.caller_grace", &c.CallerGrace),
		duration("defaults.grant_expires", &c.GrantExpires),
		count("limits.pending_per_agent", &c.PendingPerAgent),
		boolean("inbox.queue", &c.Queue),
		text("telegram.api_url", &c.TelegramAPIURL, BaseURL, `an address with no token in it, such as "https://api.telegram.org"`),
		text("telegram.token_file", &c.TelegramTokenFile, c.Home.path, "the path of a file that holds the bot token, and not the token itself"),
		oneOf("telegram.mode", &c.TelegramMode, "poll"),
	}
}

// Load reads the home's assent.toml, which need not exist. Its error lists every mistake.
func Load(home Home) (*Config, error) {
	c := &Config{
		Home: home, Listen: "127.0.0.1:7420", Database: home.Resolve("assent.db"),
		TelegramAPIURL: "https://api.telegram.org", TelegramMode: "poll",
	}
	document, err := readFile(home.ConfigFile())
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return nil, err
	}
	if err := decode(home.ConfigFile(), document, c.keys()); err != nil {
		return nil, err
	}
	return c, nil
}

// URL is where a program on this machine reaches the home's own gate.
func (c *Config) URL() string {
	host, port, _ := net.SplitHostPort(c.Listen)
	if net.ParseIP(host).IsUnspecified() {
		host = ""
	}
	return "http://" + net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)
}

// BotToken returns the token in ASSENT_TELEGRAM_TOKEN, or else in telegram.token_file, or else "".
func (c *Config) BotToken() (token string, err error) {
	source := EnvBotToken
	switch file := c.TelegramTokenFile; {
	case os.Getenv(EnvBotToken) != "":
		token, err = CleanToken(os.Getenv(EnvBotToken), source)
	case file != "":
		source = file
		if token, err = ReadTokenFile(file); err != nil {
			err = fmt.Errorf("%w; correct that file, or telegram.token_file in %s", err, c.Home.ConfigFile())
		}
	default:
		return "", nil
	}
	if err == nil && findBotToken(token) != token {
		return "", fmt.Errorf("%s does not hold a bot token, which looks like 123456789:AAH…; copy the whole token from @BotFather", source)
	}
	return token, err
}
