package inbox

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
)

type agentsPage struct {
	Me       approval.Person
	Sessions []liveSession
	Notices  []notice
}

// liveSession is a coding agent's session as one row of a list.
type liveSession struct {
	api.AgentSession
	MaySwitch bool // the viewer may stop it, or let it go on
}

// Source is whose session it is, and where.
func (s liveSession) Source() card.Source {
	origin := api.Origin{Program: s.Program, Branch: s.Branch}
	return card.SourceOf(api.Request{Agent: s.Agent, Origin: origin, Project: s.Project, Session: s.Session})
}

// Badge is the session's state.
func (s liveSession) Badge() card.Badge { return stateBadge(s.State) }

func stateBadge(state api.AgentState) card.Badge {
	switch state {
	case api.AgentWorking:
		return card.Badge{Tone: "accent", Label: "Working"}
	case api.AgentAsking:
		return card.Badge{Tone: "warn", Label: "Asking"}
	case api.AgentWaiting:
		return card.Badge{Tone: "warn", Label: "Waiting at its prompt"}
	case api.AgentFinished:
		return card.Badge{Tone: "good", Label: "Finished"}
	case api.AgentFailed:
		return card.Badge{Tone: "bad", Label: "Failed"}
	}
	return card.Badge{Label: words(string(state))}
}

func (in *Inbox) agents(w http.ResponseWriter, r *http.Request, session approval.Token) error {
	view := in.view(session)
	me, _, err := in.viewer(r.Context(), session)
	if err != nil {
		return err
	}
	live, err := view.Agents(r.Context())
	if err != nil {
		return err
	}
	told, err := view.Notices(r.Context())
	if err != nil {
		return err
	}

	page := agentsPage{Me: me}
	// In the order of their latest news, sessions would change places under a finger that is about to stop one.
	slices.SortFunc(live, func(a, b api.AgentSession) int {
		return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.ID, b.ID))
	})
	for _, s := range live {
		page.Sessions = append(page.Sessions, liveSession{AgentSession: s, MaySwitch: !me.OnlyReads()})
	}
	for _, n := range told {
		page.Notices = append(page.Notices, notice{n})
	}
	return in.render(w, "agents", page)
}

func (in *Inbox) stopAgent(_ http.ResponseWriter, r *http.Request, session approval.Token) error {
	_, err := in.core.Gate.StopAgent(r.Context(), who(session), r.PathValue("id"))
	return err
}

func (in *Inbox) setHere(here bool) Handler {
	return func(_ http.ResponseWriter, r *http.Request, session approval.Token) error {
		return in.core.Keeper.SetHere(r.Context(), who(session), here)
	}
}
