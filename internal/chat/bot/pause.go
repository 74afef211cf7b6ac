package bot

import (
	"context"
	"fmt"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
)

// listedPauses keeps a full list inside one message, beside the rest of /status.
const listedPauses = 5

func (m message) pause(ctx context.Context) error {
	state, err := m.Keeper.SetPaused(ctx, m.caller(m.pausing()), true)
	if err != nil {
		return err
	}
	text := new(card.Text)
	if m.person.Limited() && !state.Paused {
		text.Plain("⏸ Your projects are paused, and no others. Their new requests are denied, and nothing in them is approved, until /resume.")
		m.listPausedProjects(text, state)
	} else {
		m.describePauses(text, state)
	}
	m.answer(text)
	return nil
}

func (m message) resume(ctx context.Context) error {
	if m.args != "" {
		return m.resumeSession(ctx)
	}
	state, err := m.Keeper.SetPaused(ctx, m.caller(m.unpausing()), false)
	if err != nil {
		return err
	}
	text := m.describePauses(new(card.Text), state)
	if len(m.pausedProjectsShown(state)) > 0 {
		text.Plain("\nThose stay paused. Another /resume ends that.")
	}
	if !m.showsAllTheirProjects() { // said whether or not one is paused, since this chat may not know
		text.Plain("\nA project that this chat is not shown may still be paused. The inbox lists all of yours.")
	}
	m.answer(text)
	return nil
}

// describePauses takes the switches that the sender may know of.
func (m message) describePauses(text *card.Text, state api.Pause) *card.Text {
	switch {
	case state.Paused:
		text.Plain("⏸ The gate was paused by ").Name(state.By).Plain(". New requests are denied, and nothing is approved, until /resume.")
	case len(m.pausedProjectsShown(state)) > 0:
		text.Plain("▶ The gate is running, but not for every project.")
	default:
		text.Plain("▶ The gate is running.")
	}
	m.listPausedProjects(text, state)
	return text
}

func (m message) listPausedProjects(text *card.Text, state api.Pause) {
	shown := m.pausedProjectsShown(state)
	for i, paused := range shown {
		if i == listedPauses {
			text.Plain(fmt.Sprintf("\n… and %d more.", len(shown)-i))
			break
		}
		text.Plain("\n⏸ ").Code(clipped(paused.Project, listedName)).Plain(" was paused by ").Name(clipped(paused.By, listedName)).Plain(".")
	}
}

// pausedProjectsShown leaves out those that the chat or the sender may not hear named.
func (m message) pausedProjectsShown(state api.Pause) []api.PausedProject {
	scope := m.scope()
	return slices.DeleteFunc(slices.Clone(state.Projects), func(paused api.PausedProject) bool { return !scope.ShowsWhole(paused.Project) })
}

func (m message) showsAllTheirProjects() bool {
	scope := m.scope()
	return scope.Bound && !scope.Brief && approval.CoversAll(scope.Projects, m.person.Projects)
}
