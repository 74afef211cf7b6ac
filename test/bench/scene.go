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

// startToday starts today's gate.
func (sc *scene) startToday(ctx context.Context, l layout) (entrant, error) {
	s, err := startGate(ctx, sc.today, l, sc.dir)
	if err != nil {
		return entrant{}, err
	}
	s.profiled = sc.profiles != ""
	sc.sides = append(sc.sides, s)
	return entrant{s, today}, nil
}

// startGates starts today's gate and the released one, each on a database of its own.
func (sc *scene) startGates(ctx context.Context, l layout) ([]entrant, error) {
	first, err := sc.startToday(ctx, l)
	if err != nil || sc.commit == "" {
		return []entrant{first}, err
	}
	s, err := startGate(ctx, sc.released, l, sc.dir)
	if err != nil {
		return nil, err
	}
	sc.sides = append(sc.sides, s)
	return []entrant{first, {s, released}}, nil
}

// startAll starts both gates, and the floor.
func (sc *scene) startAll(ctx context.Context, l layout) ([]entrant, error) {
	gates, err := sc.startGates(ctx, l)
	if err != nil {
		return nil, err
	}
	s, err := startFloor(ctx, sc.today, sc.dir)
	if err != nil {
		return nil, err
	}
	sc.sides = append(sc.sides, s)
	return append(gates, entrant{s, floor}), nil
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
