// Package metrics counts what one node does, and serves that in Prometheus's text format.
//
// The format is written here because Prometheus's client library does work at start, which every
// hook call would pay for. Label values are the gate's own constants, never an agent's text.
package metrics

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/services"
	"github.com/assent/assent/internal/cluster"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/secret"
)

// scrapeTimeout bounds a scrape's wait for the database.
const scrapeTimeout = 2 * time.Second

// Metrics is safe for concurrent use.
type Metrics struct {
	mu     sync.Mutex
	counts counts
}

type counts struct {
	requests                             uint64
	callbacksDelivered, callbacksGivenUp uint64
	endings, outcomes                    pairCounter
	chatErrors                           map[string]pairCounter // by service
	toDecide, deliveryLag                histogram
}

// New starts from zero.
func New() *Metrics {
	m := &Metrics{counts: counts{endings: pairCounter{}, outcomes: pairCounter{}, chatErrors: map[string]pairCounter{}}}
	for _, kind := range services.All() {
		m.counts.chatErrors[kind.Service] = pairCounter{}
	}
	return m
}

// Observe counts the steps of one commit.
func (m *Metrics) Observe(steps []store.Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, step := range steps {
		switch c, labels := &m.counts, [2]string{step.Event, step.Reason}; step.Event {
		case approval.EventRequested:
			c.requests++
		case approval.EventCallbackDelivered:
			c.callbacksDelivered++
		case approval.EventCallbackGivenUp:
			c.callbacksGivenUp++
		case approval.EventDelivered:
			c.deliveryLag.observe(step.Age)
		case string(api.StatusApproved), string(api.StatusAnswered), string(api.StatusDenied),
			string(api.StatusExpired), string(api.StatusCancelled), string(api.StatusUndeliverable):
			c.endings[labels]++
			if step.Reason == string(api.ReasonPerson) {
				c.toDecide.observe(step.Age)
			}
		case string(api.OutcomeSucceeded), string(api.OutcomeFailed), string(api.OutcomeUnknown), string(api.OutcomeNotRun):
			c.outcomes[labels]++
		}
	}
}

// FailuresOf returns what counts the failed calls to a chat service.
func (m *Metrics) FailuresOf(service string) func(method, code string) {
	return func(method, code string) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.counts.chatErrors[service][[2]string{method, code}]++
	}
}

func (m *Metrics) snapshot() counts {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := m.counts
	c.endings, c.outcomes, c.chatErrors = maps.Clone(c.endings), maps.Clone(c.outcomes), maps.Clone(c.chatErrors)
	for service, failures := range c.chatErrors {
		c.chatErrors[service] = maps.Clone(failures)
	}
	return c
}

// Before serves GET /metrics, and leaves everything else to next.
func (m *Metrics) Before(node *cluster.Node, s *store.Store, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/metrics" || (r.Method != http.MethodGet && r.Method != http.MethodHead) {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		w.Header().Set("Cache-Control", "no-store")
		_, _ = w.Write(m.scrape(r, node, s)) // a scraper that has gone cannot be told
	})
}

func (m *Metrics) scrape(r *http.Request, node *cluster.Node, s *store.Store) (p page) {
	ctx, cancel := context.WithTimeout(r.Context(), scrapeTimeout)
	defer cancel()
	report := node.Health(ctx)
	mayCount := mayCountWork(ctx, s, r.Header.Get("Authorization"))
	if !mayCount {
		_, report = report.SplitCallbacks()
	}
	p.health(report)
	c := m.snapshot()
	for _, kind := range services.All() {
		p.pairCounter("assent_"+kind.Service+"_errors_total", "Failed calls to "+kind.Title+".", "method", "code", c.chatErrors[kind.Service])
	}
	if mayCount {
		p.work(ctx, node, c)
	} else {
		p.gauge("assent_counts_withheld", "1 if the counts of requests are left out. Someone is limited to projects, "+
			"so they need the bearer token of a person who is not.", 1)
	}
	return p
}

// mayCountWork keeps the counts of every project's work from someone who is limited to some. Such a
// person could scrape with no token, so once there is one, the counts need a token with no limit.
func mayCountWork(ctx context.Context, s *store.Store, authorization string) bool {
	dir, err := s.Directory(ctx)
	if err != nil {
		dir = s.LastDirectory() // so that an outage leaves no gap in the counters
	}
	if !slices.ContainsFunc(dir.People, approval.Person.Limited) {
		return true
	}
	scheme, credential, _ := strings.Cut(authorization, " ")
	token, known := dir.TokenByHash(secret.Hash(credential))
	isValid := known && strings.EqualFold(scheme, "Bearer") && token.Valid(s.Clock().Now())
	return isValid && token.Person != "" && len(token.Projects) == 0
}

// work leaves out the pending count when the database gives none, since 0 would be untrue.
func (p *page) work(ctx context.Context, node *cluster.Node, c counts) {
	if pending, err := node.CountPending(ctx); err == nil {
		p.gauge("assent_pending_requests", "Requests that wait for a decision, on all nodes.", pending)
	}
	p.counter("assent_requests_total", "Requests made.", c.requests)
	p.pairCounter("assent_endings_total", "Requests that stopped being pending.", "status", "reason", c.endings)
	p.pairCounter("assent_outcomes_total", "What became of approved requests.", "outcome", "reason", c.outcomes)
	p.counter("assent_callbacks_delivered_total", "Callbacks that their receivers took.", c.callbacksDelivered)
	p.counter("assent_callbacks_given_up_total", "Callbacks that were never delivered.", c.callbacksGivenUp)
	p.histogram("assent_decision_seconds", "Time from a request to a person's decision.", c.toDecide)
	p.histogram("assent_delivery_lag_seconds", "Time from a request to the arrival of each of its cards.", c.deliveryLag)
}
