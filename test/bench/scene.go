package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
)

// scene is the servers of one measure.
type scene struct {
	*bench
	sides []*side
}

// entrant is a side, and the column that its figures go to.
type entrant struct {
	*side
	column column
}

// gates lists the versions that are compared.
func (sc *scene) gates() []column {
	if sc.commit == "" {
		return []column{today}
	}
	return []column{today, released}
}

func (sc *scene) everyone() []column { return append(sc.gates(), floor) }

// start starts a column's server, on a database of its own. The floor has only one layout.
func (sc *scene) start(ctx context.Context, c column, l layout) (e entrant, err error) {
	e.column = c
	switch c {
	case today:
		e.side, err = startGate(ctx, sc.today, l, sc.dir)
	case released:
		e.side, err = startGate(ctx, sc.released, l, sc.dir)
	case floor:
		e.side, err = startFloor(ctx, sc.today, sc.dir)
	}
	if err != nil {
		return e, err
	}
	e.profiled = c == today && sc.profiles != ""
	sc.sides = append(sc.sides, e.side)
	return e, nil
}

func (sc *scene) startEach(ctx context.Context, l layout, columns ...column) (entrants []entrant, err error) {
	for _, c := range columns {
		e, err := sc.start(ctx, c, l)
		if err != nil {
			return nil, err
		}
		entrants = append(entrants, e)
	}
	return entrants, nil
}

// oneAtATime gives each column's server the machine to itself.
func (sc *scene) oneAtATime(ctx context.Context, l layout, columns []column, take func(entrant) error) error {
	for _, c := range columns {
		e, err := sc.start(ctx, c, l)
		if err == nil {
			err = errors.Join(take(e), sc.clear())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", c, err)
		}
	}
	return nil
}

// clear stops every side.
func (sc *scene) clear() (err error) {
	for _, s := range sc.sides {
		err = errors.Join(err, s.stop())
	}
	sc.sides = nil
	return err
}

// profile runs work. With -profile, each node of today's gate writes profiles of that time, whose files start with name.
func (sc *scene) profile(s *side, name string, work func() error) error {
	if !s.profiled {
		return work()
	}
	for _, node := range s.nodes {
		if _, err := node.exchange(filepath.Join(sc.profiles, fmt.Sprintf("%s.%d", name, sc.profilesTaken.Add(1)))); err != nil {
			return err
		}
	}
	err := work()
	for _, node := range s.nodes {
		_, stopErr := node.exchange("")
		err = errors.Join(err, stopErr)
	}
	return err
}

// inTurns takes every round from each entrant. The first place moves on at each round, so that all meet the same machine.
func (sc *scene) inTurns(entrants []entrant, take func(entrant) error) error {
	for round := range sc.rounds {
		for turn := range entrants {
			if err := take(entrants[(round+turn)%len(entrants)]); err != nil {
				return err
			}
		}
	}
	return nil
}

// onEachDatabase takes a measure under a heading for each database that -on names, and stops its sides after each.
func (sc *scene) onEachDatabase(title string, take func(layout) error) error {
	for _, l := range sc.databases {
		sc.heading(title + ", " + l.String())
		if err := errors.Join(take(l), sc.clear()); err != nil {
			return err
		}
	}
	return nil
}
