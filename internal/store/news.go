package store

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// relistenAfter is the pause before a lost listening connection is made again.
	relistenAfter = time.Second
	// mostNamed is how many requests one notification names, within PostgreSQL's limit of 8,000 bytes.
	mostNamed = 300
	// mostUnheard bounds the notifications that wait for a slow listener.
	mostUnheard = 1024
)

// News is what other nodes have committed. It holds ids, and nothing of the requests themselves.
type News struct {
	// Entries are those that were added to the audit, and Requests all that they are about.
	Entries  []EntrySpan `json:"entries,omitempty"`
	Requests []string    `json:"requests,omitempty"`
	// ChatWork and Outbox call for the Store's signals of those names.
	ChatWork bool `json:"chat_work,omitempty"`
	Outbox   bool `json:"outbox,omitempty"`
	// Partial says that more may have changed, which only the audit can tell.
	Partial bool `json:"partial,omitempty"`
}

// EntrySpan is the audit entries from one id to another, both included.
type EntrySpan struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

// unknownNews stands for any notifications that were missed.
var unknownNews = News{ChatWork: true, Outbox: true, Partial: true}

// notification goes to the whole database, in which another schema may hold another gate.
type notification struct {
	Schema string `json:"schema"`
	Sender string `json:"sender"`
	News   News   `json:"news"`
}

func (n *News) add(more News) {
	n.Entries = append(n.Entries, more.Entries...)
	n.Requests = append(n.Requests, more.Requests...)
	n.ChatWork = n.ChatWork || more.ChatWork
	n.Outbox = n.Outbox || more.Outbox
	n.Partial = n.Partial || more.Partial
}

func newsOf(tx *Tx) News {
	news := News{ChatWork: tx.commit.Cards || tx.directoryChanged, Outbox: tx.commit.Outbox || tx.directoryChanged}
	entries := tx.commit.Entries
	if len(entries) == 0 {
		return news
	}
	var ids []string
	for _, entry := range entries {
		if entry.RequestID != "" {
			ids = append(ids, entry.RequestID)
		}
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	if len(ids) > mostNamed {
		return unknownNews
	}
	news.Entries, news.Requests = []EntrySpan{{entries[0].ID, entries[len(entries)-1].ID}}, ids
	return news
}

// notifyOthers is part of the transaction, so other nodes hear of it only if it commits.
func (s *Store) notifyOthers(tx *Tx) error {
	if !s.Shared() || len(tx.directory.Nodes) < 2 {
		return nil
	}
	news := newsOf(tx)
	if len(news.Entries) == 0 && !news.ChatWork && !news.Outbox {
		return nil
	}
	payload, err := json.Marshal(notification{Schema: s.postgres.schema, Sender: s.id, News: news})
	if err != nil {
		return err
	}
	return tx.execute(`SELECT pg_notify('assent', ?)`, string(payload))
}

// Listen calls heard with what other nodes have committed, until ctx ends. What arrives during one
// call comes together in the next. Notifications can be lost, so they may only hasten what a sweep
// would do anyway.
func (s *Store) Listen(ctx context.Context, heard func(News)) {
	if !s.Shared() {
		return
	}
	unheard := make(chan News, mostUnheard)
	go func() {
		defer close(unheard)
		for ctx.Err() == nil {
			_ = s.listenOnce(ctx, unheard) // a database that is down is reported by those who need it
			select {
			case <-time.After(relistenAfter):
			case <-ctx.Done():
			}
		}
	}()
	for news := range unheard {
		waiting := len(unheard)
		for range waiting {
			news.add(<-unheard)
		}
		if waiting >= mostUnheard-1 { // it was full, so some may have been dropped
			news.add(unknownNews)
		}
		heard(news)
	}
}

func (s *Store) listenOnce(ctx context.Context, unheard chan<- News) error {
	conn, err := pgx.ConnectConfig(ctx, s.postgres.watched)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, `LISTEN assent`); err != nil {
		return err
	}
	// It never waits for the listener, since the server keeps every notification until all have read it.
	pass := func(news News) {
		select {
		case unheard <- news:
		default:
		}
	}
	pass(unknownNews)
	for {
		sent, err := s.nextNotification(ctx, conn)
		if err != nil {
			return err
		}
		var n notification
		if err := json.Unmarshal([]byte(sent.Payload), &n); err != nil {
			pass(unknownNews)
		} else if n.Schema == s.postgres.schema && n.Sender != s.id {
			pass(n.News)
		}
	}
}

// nextNotification pings the server while there is no news, since a quiet connection and a silent
// one look alike.
func (s *Store) nextNotification(ctx context.Context, conn *pgx.Conn) (*pgconn.Notification, error) {
	for {
		waiting, cancel := context.WithTimeout(ctx, s.postgres.watch.limit/2)
		notification, err := conn.WaitForNotification(waiting)
		cancel()
		if !pgconn.Timeout(err) {
			return notification, err
		}
		if err := conn.Ping(ctx); err != nil {
			return nil, err
		}
	}
}

// RequestsNamed reads, in one statement, those that exist of the requests that News has named.
func (r Reader) RequestsNamed(ids []string) ([]*request, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var found []*request
	// As a lateral join with a limit, it cannot be planned as a scan of the whole table.
	query := `SELECT found.* FROM unnest(?::text[]) AS named (wanted), LATERAL (` + requests.selectFrom + `WHERE id = wanted LIMIT 1) AS found`
	err := requests.eachOf(r, lookup{query: query, args: []any{ids}}, func(one *request) error {
		found = append(found, one)
		return nil
	})
	return found, err
}
