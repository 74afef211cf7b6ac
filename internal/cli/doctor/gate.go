package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/cli/local"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/server"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/secret"
)

// checkTimeout bounds doctor's wait for the database, and for one node.
const checkTimeout = 10 * time.Second

// checkDatabase opens the home's database as d.store, and tries whether it has room for a write.
func (d *doctor) checkDatabase(ctx context.Context, gateURL string) {
	var err error
	d.store, err = server.OpenStore(ctx, d.config)
	if errors.Is(err, store.ErrMissing) && gateURL != d.config.URL() {
		d.note("database", "none here; to check the bot and the people, run doctor on the gate's machine")
		return
	}
	if err != nil {
		d.fail("database", "%v", err)
		return
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	name := store.Describe(d.config.Database)
	err = d.store.CheckRoom(ctx)
	problem, known := store.ProblemOf(err)
	switch {
	case known:
		d.fail("database", "%s: %s (%v)", name, problem.Message, err)
	case err != nil:
		d.fail("database", "cannot write in %s: %v", name, err)
	default:
		d.ok("database", "%s", name)
	}
}

// checkGate checks each node in a list of URLs, and then the agent's token.
func (d *doctor) checkGate(ctx context.Context, urls string) {
	urls, valid := config.GateURL(urls)
	if !valid {
		d.fail("gate", "the gate's URL is not valid; write --url or %s as http://HOST:PORT or https://HOST, "+
			"with a comma between those of several nodes", config.EnvURL)
		return
	}
	token, tokenErr := d.AgentToken("")
	if tokenErr != nil {
		token = "none" // a gate shows itself by how it refuses
	}
	nodes := strings.Split(urls, ",")
	var answers []nodeAnswer
	for _, node := range nodes {
		answer, up := d.checkNode(ctx, node, token)
		if up {
			answers = append(answers, answer)
		}
	}
	d.nodeAnswered = len(answers) > 0

	ownGate := d.store != nil && slices.Contains(nodes, d.config.URL())
	fix := "Make another on the gate's machine, and save it with `assent connect URL`"
	if ownGate {
		fix = "Replace it:\n" + d.NewAgentToken(urls)
	}
	switch {
	case tokenErr != nil && ownGate:
		d.fail("agent token", "there is no usable token in %s or %s. %s", config.EnvToken, d.config.Home.AgentTokenFile(), fix)
	case tokenErr != nil:
		d.fail("agent token", "%v", tokenErr)
	case len(answers) > 0:
		d.reportToken(answers, fix)
	case !ownGate:
		d.note("agent token", "cannot be checked until the gate answers")
	case d.knowsAgent(token):
		d.ok("agent token", "valid in the database")
	default:
		d.fail("agent token", "the gate does not know it, or it was revoked. %s", fix)
	}
}

// nodeAnswer is what one node said of the agent's token.
type nodeAnswer struct {
	url, agent string
	err        error
}

// checkNode prints how one node stands, and reports whether it gave an answer about the token.
func (d *doctor) checkNode(ctx context.Context, url, token string) (nodeAnswer, bool) {
	notReady := d.whyNotReady(ctx, url)
	answer := nodeAnswer{url: url}
	gate, err := d.NewClient(url, token, client.WithPatience(0))
	if err == nil {
		answer.agent, err = local.AgentName(ctx, gate)
	}
	answer.err = err
	down := errors.Is(err, client.ErrUnreachable)
	switch {
	case notReady != "":
		d.fail("gate", "answers at %s, but is not ready: %s", url, notReady)
	case down:
		d.fail("gate", "%v", err)
	default:
		d.ok("gate", "answers at %s", url)
	}
	return answer, !down
}

// whyNotReady returns the reason that a node gives for not being ready, or "" if it gives none. It is
// the node's own account, which reaches no file or database when those are what fails.
func (d *doctor) whyNotReady(ctx context.Context, url string) string {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	response, err := d.Probe(ctx, url, "/readyz")
	if err != nil {
		return "" // the client explains a node that cannot be reached
	}
	defer func() { _ = response.Body.Close() }()
	var problem api.Problem
	if err := json.NewDecoder(io.LimitReader(response.Body, 4<<10)).Decode(&problem); err != nil {
		return ""
	}
	if problem.Code != api.CodeUnavailable {
		return ""
	}
	return problem.Detail
}

// reportToken passes a token only if every node that answered accepts it.
func (d *doctor) reportToken(answers []nodeAnswer, fix string) {
	accepted := slices.ContainsFunc(answers, func(a nodeAnswer) bool { return a.err == nil })
	for _, answer := range answers {
		_, refused := errors.AsType[*api.Problem](answer.err)
		switch {
		case answer.err == nil:
			continue
		case refused && accepted:
			d.fail("agent token", "the node at %s does not know it, and another does. Give every node the same `database`", answer.url)
		case refused:
			d.fail("agent token", "the gate does not know it, or it was revoked. %s", fix)
		default:
			d.fail("agent token", "%v", answer.err)
		}
		return
	}
	d.ok("agent token", "valid, for the agent %s", answers[0].agent)
}

func (d *doctor) knowsAgent(credential string) bool {
	token, _ := d.store.LastDirectory().TokenByHash(secret.Hash(credential))
	return token.Agent != ""
}
