package bot

import (
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// orderLife is how long a command that lifts a restriction stays meant.
const orderLife = 5 * time.Minute

// restrictions lists when each thing that a command would undo was put in place.
type restrictions func(*store.Tx) ([]time.Time, error)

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
	moments, err := undone(tx)
	if err != nil {
		return err
	}
	for _, since := range moments {
		newer := !since.Before(m.raw.SentBy)
		for _, subject := range []string{order.Sets, order.Yields} {
			position, at, err := tx.LastOrder(subject)
			if err != nil {
				return err
			}
			newer = newer && (position > m.id.Position || at.UnixMicro() != since.UnixMicro())
		}
		if newer {
			return errOvertaken()
		}
	}
	return nil
}

func (m message) pausing(paused bool) store.Guard {
	order := m.order("pause", "")
	if !paused {
		order = m.lifting(order, func(tx *store.Tx) ([]time.Time, error) {
			return []time.Time{tx.Directory().Pause.Since}, m.checkMayEndPause(tx.Directory())
		})
	}
	return m.inOrder(order)
}

// checkMayEndPause keeps a limited or brief chat from lifting a pause that holds other projects
// back too. Whoever paused the gate may undo that anywhere.
func (m message) checkMayEndPause(dir *approval.Directory) error {
	limits := dir.Rebound(m.chat) // which an unbound chat has too
	limited := limits.Brief || len(limits.Projects) > 0
	if !limited || !dir.Pause.On() || dir.Pause.By == m.person.Name {
		return nil
	}
	return approval.Refuse(approval.CodeWrongChat, "A pause holds every project, so in a limited or brief chat only the person who paused "+
		"the gate can end it. Send /resume in a chat with no limits, or use the inbox or `assent resume`.")
}

// stopping yields to a later /resume that named the request's session, with its agent or without.
func (m message) stopping(r *approval.Request) store.Guard {
	return m.inOrder(m.order("session:"+fullName(r.Agent, r.Session), "session:"+r.Session))
}

func (m message) resuming(name string) store.Guard {
	return m.inOrder(m.lifting(m.order("session:"+name, ""), func(tx *store.Tx) (moments []time.Time, _ error) {
		for _, stop := range m.stopsNamed(tx.Directory()) {
			moments = append(moments, stop.Since)
		}
		return moments, nil
	}))
}

// bindingOrder lets a later order about the whole group overrule one about a topic.
func (m message) bindingOrder() store.Order {
	return m.order("binding:"+m.chat.String(), "binding:"+m.chat.Whole().String())
}

// topicsSubject is marked by an /unbind in any topic of the group.
func (m message) topicsSubject() string { return m.subject("topics:" + m.chat.Whole().String()) }

func (m message) unbinding() store.Guard {
	order := m.bindingOrder()
	if m.chat.Topic != "" {
		order.Marks = m.topicsSubject()
	}
	return m.inOrder(order)
}

func (m message) binding() store.Guard {
	return m.inOrder(m.lifting(m.bindingOrder(), m.unbindings))
}

// pairing binds the chat too. Its code has a life of its own.
func (m message) pairing() store.Guard {
	return m.inOrder(store.Order{Check: func(tx *store.Tx) error { return m.checkNewer(tx, m.bindingOrder(), m.unbindings) }})
}

// unbindings also refuses to bind a whole group after a later /unbind in one of its topics, which
// may have found nothing to undo.
func (m message) unbindings(tx *store.Tx) (moments []time.Time, _ error) {
	if last, _, err := tx.LastOrder(m.topicsSubject()); err != nil {
		return nil, err
	} else if m.chat.Topic == "" && last > m.id.Position {
		return nil, errOvertaken()
	}
	for _, chat := range []approval.Place{m.chat, m.chat.Whole()} {
		at, err := tx.UnboundAt(chat)
		if err != nil {
			return nil, err
		}
		moments = append(moments, at)
	}
	return moments, nil
}
