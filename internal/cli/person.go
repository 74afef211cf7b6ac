package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/server"
	"github.com/assent/assent/internal/util/console"
	"github.com/assent/assent/internal/web/httpapi"
)

// shortLoan is the life of the token behind --as, should the command be killed before it returns it.
const shortLoan = 10 * time.Minute

// personal is a command that acts as a person. Who that is never comes from the environment, which
// an agent would inherit.
type personal struct {
	// needsGate refuses to work on the database alone while the gate is down.
	needsGate bool
	loan      time.Duration
	do        func(context.Context, session, []string) error

	app                  *app
	url, tokenFile, name string
}

// session is a person's connection to a gate.
type session struct {
	*client.Client
	person string
}

func (a *app) asPerson(cmd *cobra.Command, p personal) *cobra.Command {
	p.app = a
	cmd.Flags().StringVar(&p.name, "as", "", "act as the enrolled person `NAME`, on the gate's machine")
	cmd.Flags().StringVar(&p.tokenFile, "person-token-file", "", "act as the person whose token is in `FILE`")
	addURLFlag(cmd, &p.url)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case (p.name == "") == (p.tokenFile == ""):
			return usageError(cmd, errors.New("say who you are, with either --as NAME on the gate's machine, or --person-token-file FILE"))
		case p.name != "":
			return a.administer(server.OpenStore, p.callWithBorrowedToken)(cmd, args)
		}
		return p.callWithTokenFile(cmd.Context(), args)
	}
	return cmd
}

func (p *personal) callWithTokenFile(ctx context.Context, args []string) error {
	url, err := p.app.GateURL(p.url)
	if err != nil {
		return err
	}
	token, err := config.ReadTokenFile(p.tokenFile)
	if err != nil {
		return err
	}
	return p.call(ctx, url, token, args)
}

// callWithBorrowedToken goes through the running gate, which so stays the one writer of requests. It
// ignores ASSENT_URL and the saved URL, with which an agent could have a person's token sent to itself.
func (p *personal) callWithBorrowedToken(ctx context.Context, db database, args []string) (err error) {
	url := cmp.Or(p.url, db.config.URL())
	token, credential, err := db.BorrowToken(ctx, directory.Operator(), p.name, cmp.Or(p.loan, shortLoan))
	if err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, db.ReturnToken(context.WithoutCancel(ctx), directory.Operator(), token.ID))
	}()

	if !p.app.GateAnswers(ctx, url) {
		if p.needsGate {
			return fmt.Errorf("no gate answers at %s; start it with `assent serve`", url)
		}
		console.Warn("the gate is not running, so this works on its database")
		var stop func() error
		url, stop, err = server.StandIn(ctx, db.config, db.store)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, stop()) }()
	}
	var proven *http.Client // a URL that the person named is their own word, and TLS proves itself
	if p.url == "" && strings.HasPrefix(url, "http:") {
		proven = httpapi.ProvenClient(db.store)
	}
	err = p.call(ctx, url, credential, args, client.WithHTTPClient(proven))
	if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Code == api.CodeUnauthorized {
		return fmt.Errorf("the gate at %s does not accept %s from the home %s; if it has another home, name that with --home, "+
			"and otherwise run this again", url, token.Person, db.config.Home)
	}
	return err
}

func (p *personal) call(ctx context.Context, url, token string, args []string, options ...client.Option) error {
	gate, err := p.app.NewClient(url, token, append(options, client.WithSurface(approval.SurfaceCLI), client.WithPatience(2*time.Second))...)
	if err != nil {
		return err
	}
	identity, err := gate.Identity(ctx)
	if err != nil {
		return err
	}
	if identity.Person == "" {
		return errors.New("this is an agent's token, and only a person may do that; use one from `assent tokens create --person NAME`")
	}
	return p.do(ctx, session{gate, identity.Person}, args)
}
