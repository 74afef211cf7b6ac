package gate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

const (
	// summaryQuiet is how long nothing must have ended in a chat before it gets its summary.
	summaryQuiet = 15 * time.Second
	// summaryInterval is the least time between two summaries, and the longest that one waits for quiet.
	summaryInterval = time.Hour
	// summaryReach is how far before the first expiry a summary looks for what ran: about a night.
	summaryReach = 12 * time.Hour
)

// sumUp puts a summary in the outbox for each chat that is owed one, and is ready for it.
func (g *Gate) sumUp(ctx context.Context, dir *approval.Directory) error {
	if len(g.config.Chats) == 0 {
		return nil
	}
	owed, err := g.store.Read(ctx).SummariesOwed(g.clock.Now().Add(-summaryInterval))
	if err != nil {
		return fmt.Errorf("look for summaries that are owed: %w", err)
	}
	for _, state := range owed {
		if !slices.Contains(g.config.Chats, state.Chat.Service) {
			continue
		}
		if err := g.sumUpChat(ctx, state, dir.Binding(state.Chat)); err != nil {
			return fmt.Errorf("sum up chat %s: %w", state.Chat, err)
		}
	}
	return nil
}

// sumUpChat does its reading before it takes the writers' lock.
func (g *Gate) sumUpChat(ctx context.Context, state store.SummaryState, binding approval.Chat) error {
	read, now := g.store.Read(ctx), g.clock.Now()
	overdue := now.Sub(state.FirstMissed) >= summaryInterval
	if !overdue {
		busy, err := awaitsAnswers(read, state.Chat, binding)
		if err != nil {
			return err
		}
		if busy || now.Sub(state.LastMissed) < summaryQuiet {
			return nil
		}
	}
	ended, err := read.EndedIn(state.Chat, later(state.CoveredUntil, state.FirstMissed.Add(-summaryReach)))
	if err != nil {
		return err
	}
	until := state.LastMissed
	if len(ended) > 0 {
		until = later(until, ended[0].DecidedAt)
	}
	if !overdue && now.Sub(until) < summaryQuiet {
		return nil
	}
	summary := summarise(ended, binding)
	summary.Until = until
	return g.store.Write(ctx, func(tx *store.Tx) error { return addSummary(tx, state, summary) })
}

// awaitsAnswers does not count finished agents, which may wait all evening for an instruction.
func awaitsAnswers(read store.Reader, place approval.Place, binding approval.Chat) (bool, error) {
	const enough = 32
	pending, err := read.PendingIn(place, enough)
	return slices.ContainsFunc(pending, func(p store.Posting) bool { return !p.Question.TurnEnded && binding.Covers(p.Project) }), err
}

// summarise counts each request once, however many copies of its card a chat has.
func summarise(ended []store.Posting, binding approval.Chat) approval.Summary {
	sent := map[string]bool{}
	for _, p := range ended {
		sent[p.RequestID] = sent[p.RequestID] || p.MessageID != ""
	}
	var summary approval.Summary
	counted := map[string]bool{}
	for _, p := range ended {
		if counted[p.RequestID] || !binding.Covers(p.Project) {
			continue
		}
		counted[p.RequestID] = true
		missed := approval.Missed(p.Question, p.Status, p.Reason)
		switch {
		case missed && sent[p.RequestID]:
			summary.Expired.Add(p.RequestID, p.Brief)
		case missed && p.Failure == "":
			summary.Unsent++
		case sent[p.RequestID] && p.Outcome != "" && p.Outcome != api.OutcomeNotRun:
			summary.Ran.Add(p.RequestID, p.Brief)
		default:
			continue
		}
		summary.Since = p.DecidedAt
		if !slices.Contains(summary.Projects, p.Project) {
			summary.Projects = append(summary.Projects, p.Project)
		}
	}
	return summary
}

// SummaryFor returns a stored summary for its chat's present binding. It is counted again if the chat
// has lost one of its projects, and may then be empty.
func (g *Gate) SummaryFor(ctx context.Context, o approval.Outgoing, binding approval.Chat) (approval.Summary, error) {
	isLost := func(project string) bool { return !binding.Covers(project) }
	if !slices.ContainsFunc(o.Summary.Projects, isLost) {
		return o.Summary, nil
	}
	ended, err := g.store.Read(ctx).EndedIn(o.Chat, o.Summary.Since.Add(-time.Microsecond))
	if err != nil {
		return approval.Summary{}, fmt.Errorf("count a summary again: %w", err)
	}
	ended = slices.DeleteFunc(ended, func(p store.Posting) bool { return p.DecidedAt.After(o.Summary.Until) })
	return summarise(ended, binding), nil
}

// addSummary stores a summary, unless another node has done so since
// the chat's state was read.
func addSummary(tx *store.Tx, read store.SummaryState, summary approval.Summary) error {
	state, err := tx.SummaryState(read.Chat)
	if err != nil {
		return err
	}
	if !state.CoveredUntil.Equal(read.CoveredUntil) {
		return nil
	}
	state.CoveredUntil = summary.Until
	if !state.LastMissed.After(summary.Until) {
		state.LastMissed = time.Time{}
	}
	state.FirstMissed = state.LastMissed
	if summary.Expired.Count+summary.Unsent > 0 {
		state.MadeAt = tx.Now
		if err := tx.AddOutgoing(approval.Outgoing{Chat: state.Chat, Kind: approval.OutgoingSummary, Summary: summary}); err != nil {
			return err
		}
	}
	return tx.SaveSummaryState(state)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
