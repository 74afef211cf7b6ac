package main

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver named pgx

	"github.com/assent/assent/internal/store/storetest"
)

// postgres is a server with its default settings, which sync each commit. It serves one side only, so all
// of its processor time is that side's.
type postgres struct {
	server     *storetest.Server
	postmaster int        // the parent of its processes
	relay      []*process // one, if it is at a distance
	url        string     // for the gates
}

func startPostgres(ctx context.Context, dir string, delay time.Duration) (*postgres, error) {
	server, err := storetest.StartServer()
	if err != nil {
		return nil, err
	}
	p := &postgres{server: server, url: server.URL()}
	err = p.findPostmaster(ctx)
	if err == nil && delay > 0 {
		err = p.moveAway(ctx, dir, delay)
	}
	if err != nil {
		return nil, errors.Join(err, p.stop())
	}
	return p, nil
}

func (p *postgres) findPostmaster(ctx context.Context) error {
	return withDatabase("pgx", p.server.URL(), func(db *sql.DB) error {
		var backend int
		if err := db.QueryRowContext(ctx, `SELECT pg_backend_pid()`).Scan(&backend); err != nil {
			return err
		}
		s, err := statusOf(backend)
		p.postmaster = s.parent
		return err
	})
}

func (p *postgres) moveAway(ctx context.Context, dir string, delay time.Duration) error {
	location, err := url.Parse(p.url)
	if err != nil {
		return err
	}
	relay, address, err := startRole(ctx, dir, relayRole, location.Host, delay.String())
	if err != nil {
		return err
	}
	location.Host = address
	p.relay, p.url = []*process{relay}, location.String()
	return nil
}

func (p *postgres) stop() error {
	for _, relay := range p.relay {
		relay.kill()
	}
	return p.server.Close()
}

// link is what a connection to a database gives.
type link struct {
	roundTrip    float64 // of an empty query, in milliseconds
	megabytesSec float64 // of one large reply
}

func measureLink(ctx context.Context, location string) (l link, err error) {
	const pings, megabytes = 200, 32
	err = withDatabase("pgx", location, func(db *sql.DB) error {
		var taken []time.Duration
		for range pings {
			start := time.Now()
			if err := db.PingContext(ctx); err != nil {
				return err
			}
			taken = append(taken, time.Since(start))
		}
		start := time.Now()
		_, err := db.ExecContext(ctx, `SELECT repeat(repeat('x', 1000), 1000) FROM generate_series(1, $1::int)`, megabytes)
		l = link{roundTrip: milliseconds(median(taken)), megabytesSec: megabytes / time.Since(start).Seconds()}
		return err
	})
	return l, err
}

func withDatabase(driver, location string, use func(*sql.DB) error) error {
	db, err := sql.Open(driver, location)
	if err != nil {
		return err
	}
	return errors.Join(use(db), db.Close())
}
