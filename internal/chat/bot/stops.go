package bot

import (
	"context"
	"fmt"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/redact"
)

// These keep a full list inside one message, after whatever else that says.
const (
	listedStops  = 8
	roomForAStop = 3200 // the most bytes that may come before one
)

// fullName tells one agent's session from another's. An agent's name has no spaces.
func fullName(agent, session string) string { return session + " of " + agent }

// shownName is a session's name as a message spells it, and so as it comes back in a copied command.
func shownName(session string) string {
	return strings.TrimSpace(redact.Line(clipped(session, listedCommand)))
}

func resumeCommand(agent, session string) string {
	return "/resume " + fullName(agent, strings.TrimSpace(clipped(session, listedCommand)))
}

// stopsNamed lists the stops that the argument of /resume can mean in its chat. A full name comes
// first, so that an agent cannot take another's command by how it names its session.
func (m message) stopsNamed(dir *approval.Directory) []api.StoppedSession {
	var byFullName, bySession []api.StoppedSession
	for _, stop := range dir.StopsShownIn(m.chat, m.person) {
		shown := shownName(stop.Session)
		switch m.args {
		case fullName(stop.Agent, stop.Session), fullName(stop.Agent, shown):
			byFullName = append(byFullName, stop)
		case stop.Session, shown:
			bySession = append(bySession, stop)
		}
	}
	if len(byFullName) > 0 {
		return byFullName
	}
	return bySession
}

// stopsShown lists the stopped sessions that the sender may be told of here.
func (m message) stopsShown() []api.StoppedSession {
	return onePerSession(m.dir.StopsShownIn(m.chat, m.person))
}

// onePerSession keeps the first of a session's stops. It has one for each project, and /resume ends them together.
func onePerSession(stops []api.StoppedSession) []api.StoppedSession {
	var first []api.StoppedSession
	seen := map[string]bool{}
	for _, stop := range stops {
		name := fullName(stop.Agent, stop.Session)
		if !seen[name] {
			first = append(first, stop)
		}
		seen[name] = true
	}
	return first
}

func (m message) resumeSession(ctx context.Context) error {
	binding := m.scope()
	named := onePerSession(m.stopsNamed(m.dir))
	switch {
	case !binding.Bound:
		m.say(notBound)
		return nil
	case binding.Brief:
		m.say("This chat is brief, so it cannot let a session go on. Use another, or `assent resume --session NAME`.")
		return nil
	case len(named) > 1:
		text := new(card.Text).Plain("Several stopped sessions have that name, so none was resumed. Send the command for the one that you mean.")
		describeStops(text, named)
		m.answer(text)
		return nil
	}

	var err error
	if len(named) == 1 {
		stop := named[0]
		err = m.Keeper.ResumeSession(ctx, m.caller(m.resuming(fullName(stop.Agent, stop.Session))), stop.Agent, stop.Session)
	} else {
		err = m.resumeUnknown(ctx)
	}
	switch {
	case approval.CodeOf(err) == api.CodeNotFound:
		m.say("No session of that name is stopped here. /status lists those that are, and /resume alone ends a pause.")
		return nil
	case err == nil && len(binding.Projects) > 0:
		m.say("That session may ask again, in the projects that you have here.")
	case err == nil:
		m.say("That session may ask again.")
	}
	return err
}

// resumeUnknown is for a name that no stop has. The command still overrules an earlier /stop that
// has yet to arrive, in the projects that it reaches.
func (m message) resumeUnknown(ctx context.Context) error {
	if err := approval.CheckLabel("a session's name", m.args, approval.MaxLabel); err != nil {
		return err
	}
	return m.Keeper.ResumeSession(ctx, m.caller(m.resuming(m.args)), "", m.args)
}

func describeStops(text *card.Text, stops []api.StoppedSession) {
	for i, stop := range stops {
		if i == listedStops || len(text.String()) > roomForAStop {
			text.Prose(fmt.Sprintf("\n… and %d more. `assent pending` lists them all.", len(stops)-i))
			break
		}
		text.Plain("\nA session was stopped by ").Name(stop.By).Plain(". To let it go on: ").Command(resumeCommand(stop.Agent, stop.Session))
	}
}
