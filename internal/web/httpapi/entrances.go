package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/bot"
	"github.com/assent/assent/internal/directory"
)

// Entrances are where people can use a pairing code or a sign-in link. An API without them makes neither.
type Entrances struct {
	// Bots lists the chat services.
	Bots func(context.Context) ([]bot.Standing, error)
	// PublicURL is where others reach the gate, or empty.
	PublicURL string
	// ServesInbox reports whether the web inbox answers to a Host header.
	ServesInbox func(host string) bool
}

// WithEntrances lets admins make pairing codes and sign-in links.
func WithEntrances(entrances Entrances) Option {
	return func(s *server) { s.entrances = entrances }
}

func noEntrances() Entrances {
	return Entrances{
		Bots:        func(context.Context) ([]bot.Standing, error) { return nil, nil },
		ServesInbox: func(string) bool { return false },
	}
}

// startPairing makes no code that no bot could take, since that would still replace an earlier one.
func (s *server) startPairing(c *call, admin directory.Administration) (any, error) {
	var terms api.PairingTerms
	if err := c.decode(&terms); err != nil {
		return nil, err
	}
	all, err := s.entrances.Bots(c.r.Context())
	if err != nil {
		return nil, fmt.Errorf("read the bots' status: %w", err)
	}
	var reached []bot.Standing
	var obstacles []string
	for _, b := range all {
		switch {
		case b.Username != "":
			reached = append(reached, b)
		case b.Started:
			obstacles = append(obstacles, "the gate has not reached its "+b.Title+" bot: "+cmp.Or(b.Problem, "try again in a moment"))
		}
	}
	if len(reached) == 0 {
		return nil, approval.Refuse(api.CodeNotOffered, "%s", cmp.Or(strings.Join(obstacles, "; "),
			"no chat service is set up on the gate, so no bot could take a code; "+
				"to let someone decide in the web inbox instead, run `assent people add NAME`, and then `assent login NAME`"))
	}
	pairing, err := admin.StartPairing(c.r.Context(), c.value(nameParam), terms)
	if err != nil {
		return nil, err
	}
	pairing.Invitations, pairing.Warnings = Invitations(reached, pairing.Code), obstacles
	return pairing, nil
}

// Invitations says how to send a pairing code to each of the bots, whose names must be known.
func Invitations(bots []bot.Standing, code string) []api.Invitation {
	var all []api.Invitation
	for _, b := range bots {
		invitation := b.Invite(b.Settings, b.Username, code)
		all = append(all, api.Invitation{Service: b.Service, Link: invitation.Link, Where: invitation.Where, Command: invitation.Command})
	}
	return all
}

// startLogin makes no link that the inbox would turn away. With no public URL, the caller will
// complete the link with the address that they used.
func (s *server) startLogin(c *call, admin directory.Administration) (any, error) {
	if s.entrances.PublicURL == "" && !s.entrances.ServesInbox(c.r.Host) {
		return nil, approval.Refuse(api.CodeNotOffered, "the web inbox is not served under the host name that you used, so a link would not open; "+
			"set public_url in the gate's assent.toml to the address at which people reach it, and restart the gate")
	}
	return admin.StartLogin(c.r.Context(), c.value(nameParam), s.entrances.PublicURL)
}
