package bot

import (
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// orderLife is how long a command that lifts a restriction stays meant.
const orderLife = 5 * time.Minute

// Commands can arrive out of order. One rule holds throughout this file: a command overrules an
// earlier one only if it could have undone it. In doubt, the pause, the stop or the /unbind stands.

// restriction is something that a command would undo.
type restriction struct {
	since time.Time
	// subject, if set, is marked by each command that puts it in place.
	subject string
}

// restrictions lists what a command would undo, as things stand.
type restrictions func(*store.Tx) ([]restriction, error)

func errOvertaken() error {
	return approval.Refuse(approval.CodeLate, "That command is older than what it would undo, so it changed nothing. Send it again if you still mean it.")
}

// lifting is the order of a command that lifts a restriction. Its position places it only among this bot's
// other commands, so against every other surface it goes by its date.
func (m message) lifting(order store.Order, undone restrictions) store.Order {
	order.Check = func(tx *store.Tx) error {
		if tx.Now.Sub(m.raw.SentBy) > orderLife {
			return approval.Refuse(approval.CodeLate, "That command is over %.0f minutes old, so it changed nothing. "+
				"Send it again if you still mean it. If you have only just sent it, the gate's clock is wrong.", orderLife.Minutes())
		}
		return m.checkNewer(tx, order, undone)
	}
	return order
}

// checkNewer passes over what an earlier command of this bot did, which may have been handled late too.
func (m message) checkNewer(tx *store.Tx, order store.Order, undone restrictions) error {
	standing, err := undone(tx)
	if err != nil {
		return err
	}
	for _, r := range standing {
		newer := !r.since.Before(m.raw.SentBy)
		for _, subject := range append([]string{order.Sets, r.subject}, order.Yields...) {
			position, at, err := tx.LastOrder(subject)
			if err != nil {
				return err
			}
			if subject == r.subject && position > m.id.Position {
				return errOvertaken()
			}
			newer = newer && (position > m.id.Position || at.UnixMicro() != r.since.UnixMicro())
		}
		if newer {
			return errOvertaken()
		}
	}
	return nil
}

// gatePause is the subject of the orders that can work the whole gate's switch, whoever set it.
const gatePause = "pause"

// ownPauses is the subject of all of the sender's /pause and /resume. People can always end their own.
func (m message) ownPauses() string { return "pauses of:" + m.person.Name }

func projectPause(project string) string { return "paused:" + project }

func (m message) pausing() store.Guard {
	if !m.person.Limited() {
		order := m.order(gatePause, m.ownPauses())
		order.Marks = m.subjects(m.ownPauses())
		return m.inOrder(order)
	}
	order := m.order(m.ownPauses())
	for _, project := range m.person.Projects {
		order.Marks = append(order.Marks, m.subject(projectPause(project)))
	}
	return m.inOrder(order)
}

func (m message) unpausing() store.Guard {
	order := m.order(m.ownPauses())
	if !m.person.Limited() {
		order.Yields = m.subjects(gatePause)
		if !m.chatHasLimits(m.dir) {
			order.Marks = m.subjects(gatePause)
		}
	}
	return m.inOrder(m.lifting(order, m.pausesToEnd))
}

// pausesToEnd lists the pauses that the sender's /resume would end: the gate's, or if it has none, some projects'.
func (m message) pausesToEnd(tx *store.Tx) ([]restriction, error) {
	dir := tx.Directory()
	switch {
	case dir.Pause.On() && m.person.Limited():
		return nil, nil // The Keeper refuses it.
	case dir.Pause.On():
		return []restriction{{since: dir.Pause.Since}}, m.checkMayEndPause(dir)
	}
	var ending []restriction
	for _, held := range dir.PausesEndedBy(m.person, m.chat) {
		ending = append(ending, restriction{since: held.Since, subject: m.subject(projectPause(held.Project))})
	}
	return ending, nil
}

// chatHasLimits also holds for an unbound chat, which keeps those that it had.
func (m message) chatHasLimits(dir *approval.Directory) bool {
	limits := dir.Rebound(m.chat)
	return limits.Brief || len(limits.Projects) > 0
}

// checkMayEndPause keeps a limited or brief chat from lifting a pause that holds other projects
// back too. Whoever paused the gate may undo that anywhere.
func (m message) checkMayEndPause(dir *approval.Directory) error {
	if !m.chatHasLimits(dir) || dir.Pause.By == m.person.Name {
		return nil
	}
	return approval.Refuse(approval.CodeWrongChat, "A pause holds every project, so in a limited or brief chat only the person who paused "+
		"the gate can end it. Send /resume in a chat with no limits, or use the inbox or `assent resume`.")
}

// resumed is the subject of a /resume of a session's name in all projects.
func resumed(name string) string { return "session:" + name }

// resumedIn is that of a /resume which reaches only some. No name has a line break.
func resumedIn(name, project string) string { return resumed(name) + "\n" + project }

func stopped(agent, session, project string) string {
	return "stopped:" + fullName(agent, session) + "\n" + project
}

// stopping yields to a later /resume that reached the request's project, and named its session, with
// its agent or without.
func (m message) stopping(r *approval.Request) store.Guard {
	full := fullName(r.Agent, r.Session)
	order := m.order("", resumed(full), resumed(r.Session), resumedIn(full, r.Project), resumedIn(r.Session, r.Project))
	order.Marks = m.subjects(stopped(r.Agent, r.Session, r.Project))
	return m.inOrder(order)
}

func (m message) resuming(name string) store.Guard {
	order := m.order(resumed(name))
	if projects := m.scope().Projects; len(projects) > 0 {
		order = m.order("")
		for _, project := range projects {
			order.Marks = append(order.Marks, m.subject(resumedIn(name, project)))
		}
	}
	return m.inOrder(m.lifting(order, func(tx *store.Tx) (ending []restriction, _ error) {
		for _, stop := range m.stopsNamed(tx.Directory()) {
			ending = append(ending, restriction{since: stop.Since, subject: m.subject(stopped(stop.Agent, stop.Session, stop.Project))})
		}
		return ending, nil
	}))
}

// bindingOrder lets a later order about the whole group overrule one about a topic. An order that
// is ownOnly overrules only its sender's.
func (m message) bindingOrder(ownOnly bool) store.Order {
	here, whole := "binding:"+m.chat.String(), "binding:"+m.chat.Whole().String()
	own := " by " + m.from.Account.ID
	if ownOnly {
		return m.order(here+own, whole+own, here, whole)
	}
	return m.order(here, whole, here+own, whole+own)
}

// mayLackSay reports whether the sender might not have been allowed to undo someone else's /bind or
// /unbind here. Their command then overrules that only if it changes the chat.
func (m message) mayLackSay() bool { return m.person.Limited() && !m.isPrivate() }

// topicsSubject is marked by an /unbind in any topic of the group.
func (m message) topicsSubject() string { return m.subject("topics:" + m.chat.Whole().String()) }

func (m message) unbinding() store.Guard {
	ownOnly := m.mayLackSay() && !m.dir.Binding(m.chat).Bound
	order := m.bindingOrder(ownOnly)
	switch {
	case m.chat.Topic == "":
	case ownOnly:
		order.Marks = []string{m.ownTopicsSubject()}
	default:
		order.Marks = []string{m.topicsSubject()}
	}
	return m.inOrder(order)
}

// ownTopicsSubject is topicsSubject for an /unbind that overrules only its sender's commands.
func (m message) ownTopicsSubject() string { return m.topicsSubject() + " by " + m.from.Account.ID }

func (m message) binding() store.Guard {
	ownOnly := m.mayLackSay() && m.dir.Binding(m.chat).Bound
	return m.inOrder(m.lifting(m.bindingOrder(ownOnly), m.unbindings))
}

// pairing binds the chat too. Its code has a life of its own.
func (m message) pairing() store.Guard {
	return m.inOrder(store.Order{Check: func(tx *store.Tx) error { return m.checkNewer(tx, m.bindingOrder(false), m.unbindings) }})
}

// unbindings also refuses to bind a whole group after a later /unbind in one of its topics, which
// may have found nothing to undo.
func (m message) unbindings(tx *store.Tx) ([]restriction, error) {
	for _, subject := range []string{m.topicsSubject(), m.ownTopicsSubject()} {
		last, _, err := tx.LastOrder(subject)
		if err != nil {
			return nil, err
		}
		if m.chat.Topic == "" && last > m.id.Position {
			return nil, errOvertaken()
		}
	}
	var ending []restriction
	for _, chat := range []approval.Place{m.chat, m.chat.Whole()} {
		at, err := tx.UnboundAt(chat)
		if err != nil {
			return nil, err
		}
		ending = append(ending, restriction{since: at})
	}
	return ending, nil
}
