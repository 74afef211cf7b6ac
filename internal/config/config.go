package config

import (
	"cmp"
	"errors"
	"io/fs"
	"net"
	"time"

	"github.com/assent/assent/internal/policy"
)

// Config is assent.toml, with absolute paths. A zero duration or limit stands for the gate's default.
type Config struct {
	Home     Home
	Listen   string
	Database string // a file's path, or a PostgreSQL URL
	// PublicURL is where others reach the gate, with no slash at its end; or empty.
	PublicURL string
	TLS       TLS
	Retention time.Duration // zero keeps everything

	Effect, HookEffect policy.Effect // empty unless set
	Approvers          []string      // not yet checked: see Policy
	Expires            time.Duration
	StagedExpires      time.Duration
	DetachedExpires    time.Duration
	RepeatWindow       time.Duration
	Remind             time.Duration // negative for none
	ReplyWindow        time.Duration
	CallerGrace        time.Duration
	GrantExpires       time.Duration
	PendingPerAgent    int
	Queue              bool
	WholeFiles         bool

	// services holds each chat service's section, by the service's name and then by key.
	services map[string]map[string]string

	Rules     []policy.Rule // not yet checked: see Policy
	Starter   Starter
	Actions   []Action   // sorted by name
	Callbacks []Callback // sorted by name
	Chat      Chat
	Sandbox   Sandbox

	document []byte
}

// keys lists what assent.toml may hold. A new key is a field above and a line here.
func (c *Config) keys() []key {
	return append([]key{
		text("listen", &c.Listen, address, `a host and port in quotes, such as "127.0.0.1:7420"`),
		text("database", &c.Database, c.Home.database, "a file's path or a postgres:// URL, in quotes"),
		text("public_url", &c.PublicURL, BaseURL, `the address at which others reach the gate, such as "https://gate.example.com"`),
		text("retention", &c.Retention, retention, `a duration of at least a day, in quotes, such as "90d"; leave it out to keep everything`),
		duration("defaults.expires", &c.Expires),
		duration("defaults.caller_grace", &c.CallerGrace),
		duration("defaults.grant_expires", &c.GrantExpires),
		duration("defaults.staged_expires", &c.StagedExpires),
		duration("defaults.detached_expires", &c.DetachedExpires),
		duration("defaults.repeat_window", &c.RepeatWindow),
		text("defaults.remind", &c.Remind, durationOrOff, `a positive duration in quotes, such as "2m", or "off"`),
		duration("defaults.reply_window", &c.ReplyWindow),
		oneOf("defaults.effect", &c.Effect, policy.Allow, policy.Sandbox, policy.Ask, policy.Deny),
		oneOf("defaults.hook_effect", &c.HookEffect, policy.Allow, policy.Sandbox, policy.Ask, policy.Deny, policy.Pass),
		list(approversKey, &c.Approvers, asIs, wantOthers),
		count("limits.pending_per_agent", &c.PendingPerAgent),
		boolean("history.whole_files", &c.WholeFiles),
		boolean("inbox.queue", &c.Queue),
		text("tls.cert_file", &c.TLS.CertFile, c.Home.pemPath, "the path of a PEM certificate, in quotes"),
		text("tls.key_file", &c.TLS.KeyFile, c.Home.pemPath, "the path of a file that holds the private key, and not the key itself"),
		c.Home.command("chat.command", &c.Chat.Command),
		text("chat.dir", &c.Chat.Dir, c.Home.path, wantDir),
		duration("chat.timeout", &c.Chat.Timeout),
		count("chat.max_turns", &c.Chat.MaxTurns),
		variables("chat.env", &c.Chat.Env),
		typed("chat.sandbox", &c.Chat.Unconfined, func(on bool) (bool, bool) { return !on, true }, wantBoolean),
		list("sandbox.write", &c.Sandbox.Write, sandboxPath, wantSandboxPaths),
		list("sandbox.hide", &c.Sandbox.Hide, sandboxPath, wantSandboxPaths),
		boolean("starter.enabled", &c.Starter.Enabled),
		list("starter.skip", &c.Starter.Skip, asIs, `the names of starter rules in quotes, such as ["web"]`),
		{path: "rules", want: "[[rules]]", read: c.readRules},
		{path: "actions", want: "[actions.NAME]", read: c.readActions},
		{path: "callbacks", want: "[callbacks.NAME]", read: c.readCallbacks},
	}, c.serviceKeys()...)
}

// missing finds the keys that other keys need.
func (c *Config) missing(root map[string]any) (mistakes []mistake) {
	mistakes = c.serviceMistakes(root)
	if chat, _ := root["chat"].(map[string]any); len(chat) > 0 && chat["command"] == nil {
		mistakes = append(mistakes, mistake{"chat", `needs a command, such as command = ["my-agent"]`})
	}
	return append(mistakes, missingTLS(root)...)
}

// Load reads the home's assent.toml, which need not exist. Its error lists every mistake.
func Load(home Home) (*Config, error) {
	document, err := readFile(home.ConfigFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return parse(home, document)
}

func parse(home Home, document []byte) (*Config, error) {
	c := &Config{
		Home: home, Listen: "127.0.0.1:7420", Database: home.Resolve("assent.db"),
		services: defaultServices(), document: document,
	}
	if err := c.decode(); err != nil {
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
	scheme := "http://"
	if c.TLS.On() {
		scheme = "https://"
	}
	return scheme + net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)
}
