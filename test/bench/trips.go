package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

func tripRows(ctx context.Context, s settings, l layout) (string, error) {
	sides, err := race(ctx, s, l.start, startFloor)
	if err != nil {
		return "", err
	}
	gate, floor := sides[0], sides[1]
	return row("round trip alone, median", "%.3f ms", gate.medians, floor.medians, "at most 2") +
		row(fmt.Sprintf("round trips, %d at a time", crowd), "%.0f/s", gate.rates, floor.rates, "at least 0.5"), nil
}

// historyRows takes a gate on an empty database as its floor.
func historyRows(ctx context.Context, s settings, empty layout) (string, error) {
	full := empty
	if full.history = s.history; full.postgres != "" {
		conn, err := pgx.Connect(ctx, full.postgres)
		if err != nil {
			return "", err
		}
		_, err = conn.Exec(ctx, `CREATE SCHEMA history`)
		if err := errors.Join(err, conn.Close(ctx)); err != nil {
			return "", err
		}
		full.postgres += "&search_path=history"
	}
	sides, err := race(ctx, s, full.start, empty.start)
	if err != nil {
		return "", err
	}
	return row(fmt.Sprintf("with %d stored, beside none", s.history), "%.0f/s", sides[0].rates, sides[1].rates, "at least 0.8"), nil
}

// race takes every round of both figures from each server, and stops them.
func race(ctx context.Context, s settings, starts ...start) (sides []*side, err error) {
	for _, start := range starts {
		var running *side
		if running, err = start(ctx, s); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, running.stop()) }()
		if _, _, err := measure(ctx, running.trip, crowd, s.spell/4); err != nil { // warms connections and caches
			return nil, err
		}
		sides, s.profile = append(sides, running), ""
	}
	for round := range s.rounds {
		for _, take := range []func(*side, context.Context, time.Duration) error{(*side).alone, (*side).crowded} {
			for turn := range sides {
				if err := take(sides[(round+turn)%len(sides)], ctx, s.spell); err != nil {
					return nil, err
				}
			}
		}
	}
	return sides, nil
}

func row(name, unit string, gate, floor []float64, target string) string {
	ratios := make([]float64, len(gate))
	for i := range ratios {
		ratios[i] = gate[i] / floor[i]
	}
	spread := ""
	if len(ratios) > 1 {
		spread = fmt.Sprintf("%.2f to %.2f", slices.Min(ratios), slices.Max(ratios))
	}
	return fmt.Sprintf("%s\t"+unit+"\t"+unit+"\t%.2f\t%s\t%s\n", name, median(gate), median(floor), median(gate)/median(floor), spread, target)
}
