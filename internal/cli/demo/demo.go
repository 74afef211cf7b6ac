// Package demo runs a real gate in a temporary folder, with a simulated group chat and a scripted agent.
package demo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/server"
	"github.com/assent/assent/internal/web/inbox"
)

// Options are what a demo needs from its caller.
type Options struct {
	Version string
	Log     *slog.Logger
	// Expires, if set, shortens the life of each request.
	Expires time.Duration
	// Ready is called once, with the link that signs in and the agent's scratch folder.
	Ready func(link, folder string)
}

// The repeat window is short, so that a denied step can be tried again at once.
const settings = `listen = %q

[defaults]
repeat_window = "1ms"

[telegram]
api_url = %q

[[rules]]
name = "file-changes"
tool = ["Write", "Edit"]
effect = "ask"

[[rules]]
name = "refunds"
tool = ["refund"]
effect = "ask"
`

// Run serves the demo until ctx ends, and then removes all that it made. It reads neither the
// user's home nor any ASSENT_ variable.
func Run(ctx context.Context, options Options) (err error) {
	root, err := os.MkdirTemp("", "assent-demo-")
	if err != nil {
		return fmt.Errorf("make the demo's temporary folder: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	root, err = filepath.Abs(root)
	if err != nil {
		return err
	}
	emulator, err := telegramtest.Start(telegramtest.Options{})
	if err != nil {
		return err
	}
	defer emulator.Close()
	group, folder := newGroup(emulator), filepath.Join(root, "shop")
	c, err := configure(config.Home(filepath.Join(root, "home")), emulator.URL())
	if err != nil {
		return err
	}
	secrets, err := enrol(ctx, c, group)
	if err != nil {
		return err
	}
	asAna, err := client.New(c.URL(), secrets.anaToken)
	if err != nil {
		return err
	}
	agent, err := client.New(c.URL(), secrets.agentToken)
	if err := errors.Join(err, os.Mkdir(folder, 0o700), restore(folder, scenes()...)); err != nil {
		return err
	}

	// The gate outlasts the agent, which can then withdraw what it was asking.
	gateCtx, stopGate := context.WithCancel(context.WithoutCancel(ctx))
	defer stopGate()
	tale := newStory(ctx, agent, asAna, group, folder, options.Expires)
	defer tale.end()
	defer context.AfterFunc(ctx, func() { tale.end(); stopGate() })()
	return server.Run(gateCtx, c, server.Options{
		Version: options.Version, Log: options.Log, Inbox: tale.addPanel,
		ChatTokens: map[string]map[string]string{telegram.Name: {"token_file": emulator.Token()}},
		Ready:      func(server.Started) { options.Ready(inbox.LoginLink(c.URL(), secrets.loginCode), folder) },
	})
}

func configure(home config.Home, botURL string) (*config.Config, error) {
	if err := os.Mkdir(string(home), 0o700); err != nil {
		return nil, err
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(free.Close(), os.WriteFile(home.ConfigFile(), fmt.Appendf(nil, settings, free.Addr(), botURL), 0o600)); err != nil {
		return nil, err
	}
	return config.Load(home)
}

type credentials struct{ agentToken, anaToken, loginCode string }

// enrol does what an administrator would with `people`, `tokens` and `login`, and Ana with /bind.
func enrol(ctx context.Context, c *config.Config, g *group) (credentials, error) {
	s, err := server.CreateStore(ctx, c)
	if err != nil {
		return credentials{}, err
	}
	a := directory.New(s)
	_, _, anaErr := a.SetPerson(ctx, directory.Operator(), ana, directory.PersonChange{Accounts: []approval.Account{telegram.Account(g.members[ana].ID)}})
	_, _, benErr := a.SetPerson(ctx, directory.Operator(), ben, directory.PersonChange{Accounts: []approval.Account{telegram.Account(g.members[ben].ID)}})
	_, chatErr := a.Bind(ctx, directory.Caller{Account: telegram.Account(g.members[ana].ID), Chat: g.ref(), Surface: telegram.Name}, groupTitle)
	_, agentToken, tokenErr := a.CreateToken(ctx, directory.Operator(), approval.Token{Agent: "shop-bot", Host: true, Projects: []string{"shop"}})
	_, anaToken, anaTokenErr := a.CreateToken(ctx, directory.Operator(), approval.Token{Person: ana})
	loginCode, loginErr := a.StartLogin(ctx, directory.Operator(), ana)
	secrets := credentials{agentToken: agentToken, anaToken: anaToken, loginCode: loginCode}
	return secrets, errors.Join(anaErr, benErr, chatErr, tokenErr, anaTokenErr, loginErr, s.Close())
}
