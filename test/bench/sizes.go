package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/assent/assent/test/bench/load"
)

const (
	largeCallBytes = 3_800_000

	storedWrites     = 200
	storedWriteBytes = 29_000
)

// measureIdle reads the memory of a gate that has made one round trip.
func measureIdle(ctx context.Context, sc *scene) error {
	return sc.onEachDatabase("Idle", func(l layout) error {
		var idle, own figures
		err := sc.oneAtATime(ctx, l, sc.everyone(), func(e entrant) error {
			if _, err := e.run(ctx, load.Job{Work: load.Trip, Callers: 1, Calls: 1}); err != nil {
				return err
			}
			if err := sleep(ctx, sc.spell/2); err != nil {
				return err
			}
			allMiB, allErr := memoryMiB(resident, e.nodes...)
			ownMiB, ownErr := memoryMiB(ownResident, e.nodes...)
			idle.add(e.column, allMiB)
			own.add(e.column, ownMiB)
			return errors.Join(allErr, ownErr)
		})
		if err != nil {
			return err
		}
		sc.row("memory", "%.1f MiB", idle, atMost(40))
		sc.row("  without the pages of the program's file", "%.1f MiB", own)
		return nil
	})
}

// measureLarge gives each call an agent of its own, so that no bound on one token hides the peak.
func measureLarge(ctx context.Context, sc *scene) error {
	return sc.onEachDatabase("Large calls", func(l layout) error {
		l.agents = sc.largeCalls
		var peak, seconds figures
		err := sc.oneAtATime(ctx, l, sc.everyone(), func(e entrant) error {
			return sc.profile(e.side, "large", func() error { return sc.takeLarge(ctx, e, &peak, &seconds) })
		})
		if err != nil {
			return err
		}
		sc.row(fmt.Sprintf("peak memory under %d calls of %g MB at once", sc.largeCalls, largeCallBytes/1e6), "%.0f MiB", peak, atMost(256))
		sc.row("all have been approved and claimed after", "%.1f s", seconds)
		return nil
	})
}

func (sc *scene) takeLarge(ctx context.Context, e entrant, peak, seconds *figures) error {
	done, err := e.run(ctx, load.Job{Work: load.Trip, FileBytes: largeCallBytes, Callers: sc.largeCalls, Calls: sc.largeCalls})
	if err != nil {
		return err
	}
	mib, err := memoryMiB(peakResident, e.nodes...)
	peak.add(e.column, mib)
	seconds.add(e.column, done.Elapsed.Seconds())
	return err
}

// measureStored divides the database's growth by the number of writes, so it counts the audit and the indexes too.
func measureStored(ctx context.Context, sc *scene) error {
	return sc.onEachDatabase("Storage", func(l layout) error {
		var stored figures
		err := sc.oneAtATime(ctx, l, sc.everyone(), func(e entrant) error {
			writes := load.Job{Work: load.Allowed, FileBytes: storedWriteBytes, Callers: 4, Calls: 4}
			if _, err := e.run(ctx, writes); err != nil { // gives each table and index its first page
				return err
			}
			writes.Calls = storedWrites
			_, grownKiB, err := e.runWatchingDisk(ctx, writes)
			stored.add(e.column, grownKiB/storedWrites)
			return err
		})
		if err != nil {
			return err
		}
		sc.row(fmt.Sprintf("stored for an allowed write of %g KB", storedWriteBytes/1e3), "%.1f KiB", stored, atMost(6))
		return nil
	})
}

// runWatchingDisk is run, and also says how much the database grew.
func (s *side) runWatchingDisk(ctx context.Context, job load.Job) (done outcome, grownKiB float64, err error) {
	before, err := s.databaseKiB(ctx)
	if err != nil {
		return done, 0, err
	}
	done, err = s.run(ctx, job)
	if err != nil {
		return done, 0, err
	}
	after, err := s.databaseKiB(ctx)
	return done, after - before, err
}

// databaseKiB leaves out the write-ahead log, whose space is used again.
func (s *side) databaseKiB(ctx context.Context) (float64, error) {
	driver, query := "sqlite", `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`
	if s.postgres != nil {
		driver, query = "pgx", `SELECT pg_database_size(current_database())`
	}
	var size int64
	err := withDatabase(driver, s.database, func(db *sql.DB) error { return db.QueryRowContext(ctx, query).Scan(&size) })
	return float64(size) / 1024, err
}
