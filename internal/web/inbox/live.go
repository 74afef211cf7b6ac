package inbox

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/query"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/web/httpapi"
)

// heartbeat keeps proxies from closing a quiet stream. The page takes a longer silence for a drop.
const heartbeat = 10 * time.Second

// handover is how long a page that has gone still counts as a surface: it may be reloading, or
// passing the stream to another tab.
const handover = 2 * time.Second

// update is one event of the page's stream.
type update struct {
	// Type is "state"; "request"; "notices"; "more"; "ready", once the front of the queue has been sent; or "beat".
	Type string    `json:"type"`
	Now  time.Time `json:"now"`
	ID   string    `json:"id,omitempty"`
	Row  string    `json:"row,omitempty"` // HTML; absent for a request that this stream never listed

	More    bool `json:"more,omitempty"`    // some pending requests have not been sent
	MoreOwn bool `json:"moreOwn,omitempty"` // and some of those wait for this person

	state
	Notices []noticeHead `json:"notices,omitempty"` // all of the person's, newest first
}

// state is what the bar of every page shows.
type state struct {
	Person string   `json:"person,omitempty"`
	Role   api.Role `json:"role,omitempty"`
	Limit  string   `json:"limit,omitempty"` // stands for their projects; when it changes, a page drops what it holds
	Paused string   `json:"paused,omitempty"`
	Away   bool     `json:"away,omitempty"`
}

// feed keeps one open page true.
type feed struct {
	in      *Inbox
	session approval.Token
	listed  map[string]bool // the requests that it has sent a row for, until they end
	out     *httpapi.EventStream
	state   state             // as last sent
	people  []approval.Person // as of the last snapshot

	queue     query.Queue     // as last read
	undecided map[string]bool // those of it that nobody has decided or voted on since
}

func (in *Inbox) live(w http.ResponseWriter, r *http.Request, session approval.Token) error {
	ctx, end := httpapi.UntilShutdown(r.Context())
	defer end()
	// The start is fixed first, so that a request which counts on this page is always in it.
	after, err := in.view(session).LastEventID(ctx)
	if err != nil {
		return err
	}
	if r.Method == http.MethodHead {
		return nil
	}
	stop, err := in.core.Gate.Watch(ctx, session)
	if err != nil {
		return err
	}
	defer stop()

	f := &feed{in: in, session: session, listed: map[string]bool{}, out: httpapi.NewEventStream(w, end)}
	var beating sync.WaitGroup
	beating.Go(func() { f.beat(ctx); end() })
	err = in.view(session).FollowWithDirectory(ctx, after,
		func(dir *approval.Directory) error { return f.followDirectory(ctx, dir) },
		func(event api.Event) error { return f.follow(ctx, event) })
	if ctx.Err() == nil && approval.CodeOf(err) == "" {
		in.logFault(r, err)
	}
	end()
	beating.Wait()
	if r.Context().Err() != nil {
		awaitHandover(r.Context())
	}
	return nil // the page learns of a lasting cause when it reconnects
}

func awaitHandover(request context.Context) {
	serving, end := httpapi.UntilShutdown(context.WithoutCancel(request))
	defer end()
	select {
	case <-time.After(handover):
	case <-serving.Done():
	}
}

// beat returns when the page has gone, or its session has run out. It beats by the machine's clock
// and not the gate's, as the page's watchdog does.
func (f *feed) beat(ctx context.Context) {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	expired := f.in.core.Clock.At(f.session.ExpiresAt)
	for f.send(update{Type: "beat"}) == nil {
		select {
		case <-ticker.C:
		case <-expired:
			return
		case <-ctx.Done():
			return
		}
	}
}

// followDirectory starts with a snapshot, and sends another whenever the people change, since that
// decides what the page may show and who may decide it.
func (f *feed) followDirectory(ctx context.Context, dir *approval.Directory) error {
	me, _ := dir.Person(f.session.Person)
	latest := state{Person: redact.Line(me.Name), Role: me.Role, Paused: pauseBanner(dir), Away: me.Away && !me.OnlyReads()}
	if me.Limited() {
		latest.Limit = digest(me.Projects)
	}
	if latest != f.state {
		f.state = latest
		if err := f.sendState(); err != nil {
			return err
		}
	}
	if slices.EqualFunc(dir.People, f.people, sameAuthority) {
		return nil
	}
	f.people = dir.People
	return f.snapshot(ctx)
}

func sameAuthority(a, b approval.Person) bool { return personVersion(a) == personVersion(b) }

// snapshot sends the front of the queue, and every other row that the page has, afresh.
func (f *feed) snapshot(ctx context.Context) error {
	if err := f.notices(ctx); err != nil {
		return err
	}
	earlier := f.listed
	f.listed = map[string]bool{}
	if err := f.topUp(ctx); err != nil {
		return err
	}
	if err := f.list(ctx, slices.Collect(maps.Keys(earlier))); err != nil {
		return err
	}
	return f.send(update{Type: "ready"})
}

// topUp sends those at the front of the queue that the page lacks, and says whether more wait behind them.
func (f *feed) topUp(ctx context.Context) error {
	queue, err := f.in.view(f.session).Queue(ctx)
	if err != nil {
		return err
	}
	changed := queue.More != f.queue.More || queue.MoreOwn != f.queue.MoreOwn
	f.queue, f.undecided = queue, map[string]bool{}
	var ids []string
	for _, entry := range queue.Entries {
		ids = append(ids, entry.ID)
		f.undecided[entry.ID] = true
	}
	if err := f.list(ctx, ids); err != nil {
		return err
	}
	if !changed {
		return nil
	}
	return f.send(update{Type: "more", More: queue.More, MoreOwn: queue.MoreOwn})
}

// list sends a row for each of the requests that has none. It holds one in memory at a time.
func (f *feed) list(ctx context.Context, ids []string) error {
	for _, id := range ids {
		if f.listed[id] {
			continue
		}
		r, err := f.in.view(f.session).Request(ctx, id) // which ends one whose time has run out
		if approval.CodeOf(err) == api.CodeNotFound {
			continue // the person has been narrowed
		}
		if err != nil {
			return err
		}
		f.listed[id] = true
		if err := f.request(f.in.core.Wire(r)); err != nil {
			return err
		}
	}
	return nil
}

func (f *feed) follow(ctx context.Context, event api.Event) error {
	switch {
	case event.Event == approval.EventPassed:
		return nil
	case event.Event == approval.EventNotified:
		return f.notices(ctx)
	case event.Request == nil || event.Event == approval.EventGrantRevoked:
		return f.sendState() // on which a page reads itself again
	}
	r := *event.Request
	if err := f.request(r); err != nil {
		return err
	}
	if r.Status != api.StatusPending || len(r.Votes) > 0 {
		delete(f.undecided, r.ID)
	}
	dealtWith := len(f.queue.Entries) - len(f.undecided)
	if f.queue.More && dealtWith >= api.QueueLength/2 {
		return f.topUp(ctx)
	}
	return nil
}

func (f *feed) sendState() error { return f.send(update{Type: "state", state: f.state}) }

func (f *feed) notices(ctx context.Context) error {
	told, err := f.in.view(f.session).Notices(ctx)
	if err != nil {
		return err
	}
	change := update{Type: "notices"}
	for _, n := range told {
		change.Notices = append(change.Notices, notice{n}.head())
	}
	return f.send(change)
}

func (f *feed) request(r api.Request) (err error) {
	change := update{Type: "request", ID: r.ID}
	if r.Status == api.StatusPending || f.listed[r.ID] {
		change.Row, err = f.in.html("row", summarise(r, f.session))
		if err != nil {
			return err
		}
	}
	if settled(r) {
		delete(f.listed, r.ID)
	} else if change.Row != "" {
		f.listed[r.ID] = true
	}
	return f.send(change)
}

func settled(r api.Request) bool {
	if r.Status == api.StatusApproved {
		return r.Outcome != "" && r.Outcome != api.OutcomeRunning
	}
	return r.Status != api.StatusPending
}

// send fails only when the page has gone.
func (f *feed) send(change update) error {
	change.Now = f.in.core.Clock.Now()
	data, err := json.Marshal(change)
	if err != nil {
		return err
	}
	return f.out.Send(fmt.Appendf(nil, "data: %s\n\n", data))
}
