package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/chat/bot"
	"github.com/assent/assent/internal/chat/services"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/web/httpapi"
)

// administration is a gate's people, chats and tokens: through its API, or in the home's own database.
type administration interface {
	People(context.Context) ([]api.Person, error)
	SetPerson(ctx context.Context, name string, change api.PersonChange) (api.PersonUpdate, error)
	RemovePerson(ctx context.Context, name string) (api.PersonUpdate, error)
	StartPairing(ctx context.Context, name string, terms api.PairingTerms) (api.Pairing, error)
	StartLogin(ctx context.Context, name string) (api.Login, error)

	Chats(context.Context) ([]api.Chat, error)
	AddChat(context.Context, api.ChatBinding) (api.BoundChat, error)
	RemoveChat(ctx context.Context, place string) ([]api.Chat, error)

	Tokens(context.Context) ([]api.Token, error)
	CreateToken(context.Context, api.TokenSpec) (api.NewToken, error)
	RevokeToken(ctx context.Context, id string) (api.Token, error)
}

// asAdmin makes a command run through a gate's API if it is given an admin's token, and otherwise
// on the database that open gives it. ASSENT_URL alone never makes it remote.
func (a *app) asAdmin(
	cmd *cobra.Command, open func(context.Context, *config.Config) (*store.Store, error), do func(context.Context, administration, []string) error,
) *cobra.Command {
	remote := personal{app: a, do: func(ctx context.Context, gate session, args []string) error { return do(ctx, gate.Client, args) }}
	local := a.administer(open, func(ctx context.Context, db database, args []string) error {
		return do(ctx, ownGate{db.Administer(directory.Operator(), services.Namings()), a, db}, args)
	})
	addValueFlag(cmd, &remote.tokenFile, "person-token-file", "work through the gate's API, as the admin whose token is in `FILE`")
	addValueFlag(cmd, &remote.url, "url",
		"with --person-token-file: the gate's `URL` (default: $ASSENT_URL, what connect saved, or the home's listen address)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case remote.tokenFile != "":
			return remote.callWithTokenFile(cmd.Context(), args)
		case remote.url != "":
			return usageError(cmd, errors.New("--url needs an admin's token; add --person-token-file FILE, or leave --url out on the gate's machine"))
		}
		return local(cmd, args)
	}
	return cmd
}

// warnAll prints a gate's warnings on standard error.
func (a *app) warnAll(warnings []string) {
	for _, warning := range warnings {
		a.advise(warning)
	}
}

// ownGate is the administration of the home's own database, by the operator.
type ownGate struct {
	directory.Administration
	app *app
	db  database
}

func (g ownGate) People(context.Context) ([]api.Person, error) {
	return g.db.store.LastDirectory().WirePeople(), nil
}

func (g ownGate) Chats(context.Context) ([]api.Chat, error) {
	return g.db.store.LastDirectory().WireChats(), nil
}

func (g ownGate) Tokens(context.Context) ([]api.Token, error) {
	return g.db.store.LastDirectory().WireTokens(time.Now()), nil
}

func (g ownGate) StartPairing(ctx context.Context, name string, terms api.PairingTerms) (api.Pairing, error) {
	bots, err := g.app.reachableBots(ctx, g.db)
	if err != nil {
		return api.Pairing{}, err
	}
	pairing, err := g.Administration.StartPairing(ctx, name, terms)
	if err != nil {
		return pairing, err
	}
	pairing.Invitations = httpapi.Invitations(bots, pairing.Code)
	allStarted := !slices.ContainsFunc(bots, func(b bot.Standing) bool { return !b.Started })
	if !allStarted || !g.app.GateAnswers(ctx, g.db.config.URL()) {
		pairing.Warnings = append(pairing.Warnings, "the bot will not answer until the gate runs with its token; start it with `assent serve`")
	}
	return pairing, nil
}

func (g ownGate) StartLogin(ctx context.Context, name string) (api.Login, error) {
	c := g.db.config
	login, err := g.Administration.StartLogin(ctx, name, cmp.Or(c.PublicURL, c.URL()))
	if err != nil {
		return login, err
	}
	if !g.app.GateAnswers(ctx, c.URL()) {
		login.Warnings = append(login.Warnings, "no gate answers on this machine; start it with `assent serve`")
	}
	return login, nil
}
