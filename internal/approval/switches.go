package approval

import (
	"slices"
	"time"

	"github.com/assent/assent/api"
)

// Pause is the stop switch of the whole gate, or of one project. The zero value is not paused.
type Pause struct {
	Project string // empty for the whole gate
	By      string
	Since   time.Time
}

// On reports whether the switch is on.
func (p Pause) On() bool { return p.By != "" }

// Subject names what is paused, in words that can stand inside a sentence.
func (p Pause) Subject() string {
	if p.Project == "" {
		return "the gate"
	}
	return "this project"
}

// PauseOf returns the pause that holds a project's work: the whole gate's, or else its own.
func (d *Directory) PauseOf(project string) Pause {
	if d.Pause.On() {
		return d.Pause
	}
	pause, _ := find(d.ProjectPauses, func(p *Pause) bool { return p.Project == project })
	return pause
}

// PausesEndedBy lists the projects' pauses that a person's resume reaches. The chat is zero for any
// other surface. In one that is brief, or limited to other projects, people end only their own.
func (d *Directory) PausesEndedBy(person Person, chat Place) []Pause {
	return slices.DeleteFunc(slices.Clone(d.ProjectPauses), func(held Pause) bool {
		mayEndHere := chat.IsZero() || held.By == person.Name || d.Rebound(chat).ShowsWhole(held.Project)
		return !mayEndHere || !person.Covers(held.Project)
	})
}

// Stop finds the order that stopped an agent's session, for its work in a project.
func (d *Directory) Stop(agent, session, project string) (api.StoppedSession, bool) {
	return find(d.Stops, func(s *api.StoppedSession) bool {
		return s.Agent == agent && s.Session == session && s.Holds(project)
	})
}

// StopsShownIn lists the stopped sessions that a person may be told of in a chat: those stopped on a
// request that both could be shown whole. A stop with no project is hidden from whatever is limited.
func (d *Directory) StopsShownIn(chat Place, to Person) []api.StoppedSession {
	binding := d.BindingFor(chat, to)
	return slices.DeleteFunc(slices.Clone(d.Stops), func(stop api.StoppedSession) bool { return !binding.ShowsWhole(stop.Project) })
}

// SwitchesFor is Switches for a person, with whatever they act through.
func (d *Directory) SwitchesFor(person Person) api.Pause {
	return d.Switches(Token{Person: person.Name, Projects: person.Projects})
}

// Switches is the stop switch, with the paused projects and stopped sessions that the token may know of.
func (d *Directory) Switches(t Token) api.Pause {
	wire := api.Pause{Paused: d.Pause.On(), By: d.Pause.By, Since: d.Pause.Since}
	for _, pause := range d.ProjectPauses {
		if t.Covers(pause.Project) {
			wire.Projects = append(wire.Projects, api.PausedProject{Project: pause.Project, By: pause.By, Since: pause.Since})
		}
	}
	for _, stop := range d.Stops {
		if t.seesStop(stop) {
			wire.Sessions = append(wire.Sessions, stop)
		}
	}
	return wire
}
