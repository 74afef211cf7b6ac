package directory

import (
	"context"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// SetPaused works a stop switch: that of each named project, or with none named, of all that the
// person covers. For someone with no limit, that is the whole gate's. Setting a switch as it is
// changes nothing. It returns the switches that the person may know of.
//
// Ending the gate's pause leaves each project's own, since someone else may have had a reason for it.
func (k *Keeper) SetPaused(ctx context.Context, caller Caller, paused bool, projects ...string) (api.Pause, error) {
	projects, err := cleanProjects(projects)
	if err != nil {
		return api.Pause{}, err
	}
	work := resume
	if paused {
		work = pause
	}
	var state api.Pause
	err = k.asApprover(ctx, caller, func(tx *store.Tx, person approval.Person, by approval.Actor) error {
		if len(projects) > 0 && !approval.CoversAll(person.Projects, projects) {
			return approval.Refuse(api.CodeForbidden, "You can pause and resume only your own projects. Name none, to reach them all.")
		}
		if err := work(tx, switchOrder{person: person, by: by, chat: caller.Chat, projects: approval.Shared(projects, person.Projects)}); err != nil {
			return err
		}
		state = tx.Directory().SwitchesFor(person)
		return nil
	})
	return state, err
}

// switchOrder is a person's order to pause or resume some projects, or with none, the whole gate.
type switchOrder struct {
	person   approval.Person
	by       approval.Actor
	chat     approval.Place // where it was given, if in a chat
	projects []string
}

func pause(tx *store.Tx, order switchOrder) error {
	if len(order.projects) == 0 {
		if tx.Directory().Pause.On() {
			return nil
		}
		return setSwitch(tx, order.by, approval.Pause{By: order.person.Name, Since: tx.Now})
	}
	for _, project := range order.projects {
		already := slices.ContainsFunc(tx.Directory().ProjectPauses, func(p approval.Pause) bool { return p.Project == project })
		if already {
			continue
		}
		if err := setSwitch(tx, order.by, approval.Pause{Project: project, By: order.person.Name, Since: tx.Now}); err != nil {
			return err
		}
	}
	return nil
}

func resume(tx *store.Tx, order switchOrder) error {
	dir := tx.Directory()
	switch {
	case dir.Pause.On() && order.person.Limited():
		return approval.Refuse(api.CodeForbidden,
			"The whole gate was paused by %s, and you are limited to some projects. Ask someone with no limit to resume it.", dir.Pause.By)
	case dir.Pause.On() && len(order.projects) == 0:
		return setSwitch(tx, order.by, approval.Pause{})
	}
	for _, held := range dir.PausesEndedBy(order.person, order.chat) {
		if !approval.Covers(order.projects, held.Project) {
			continue
		}
		if err := setSwitch(tx, order.by, approval.Pause{Project: held.Project}); err != nil {
			return err
		}
	}
	return nil
}

func setSwitch(tx *store.Tx, by approval.Actor, state approval.Pause) error {
	if err := tx.SetPause(state); err != nil {
		return err
	}
	entry := by.Entry(approval.EventResumed, tx.Now)
	if state.On() {
		entry.Event = approval.EventPaused
	}
	entry.Project = state.Project
	return tx.Audit(entry)
}
