package metrics_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/internal/util/health"
	"github.com/assent/assent/internal/web/metrics"
	"github.com/assent/assent/test/check"
)

// scrape reads the samples as Prometheus's own parser does.
func scrape(t *testing.T, handler http.Handler) map[string]float64 {
	t.Helper()
	return scrapeWith(t, handler, "")
}

func scrapeWith(t *testing.T, handler http.Handler, token string) map[string]float64 {
	t.Helper()
	call := httptest.NewRequest(http.MethodGet, "/metrics", nil)
	if token != "" {
		call.Header.Set("Authorization", "Bearer "+token)
	}
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, call)
	if format := expfmt.ResponseFormat(reply.Header()); format.FormatType() != expfmt.TypeTextPlain {
		t.Fatalf("the format is %q", format)
	}
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(reply.Body)
	check.NoError(t, err)
	samples := map[string]float64{}
	for _, family := range families {
		vector, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		check.NoError(t, err)
		for _, sample := range vector {
			samples[sample.Metric.String()] = float64(sample.Value)
		}
	}
	return samples
}

func TestAScrapeTellsWhatHappened(t *testing.T) {
	m, ctx := metrics.New(), t.Context()
	w := gatetest.New(t, storetest.SQLite(t), gate.Config{Chats: gatetest.Telegram, Observe: m.Observe})
	handler := m.Before(w.Node, w.Store, http.NotFoundHandler())
	call := gatetest.Shell("chosen-by-agent")
	call.Tool, call.Project = "chosen-by-agent", "chosen-by-agent"
	approved, cancelled := w.Submit(w.Agent, call), w.Submit(w.Agent, gatetest.Shell("ls"))
	w.Submit(w.Agent, gatetest.Shell("pwd"))

	w.Clock.Advance(time.Second)
	cards, err := w.Store.Read(ctx).StaleCards()
	w.Must(errors.Join(err, w.Gate.CardShown(ctx, store.Guard{}, cards[0], "7")))
	w.Clock.Advance(6 * time.Second)
	w.Decide(w.Ana, approved.ID, api.ApproveOnce)
	_, claimErr := w.Gate.Claim(ctx, w.Agent.Token, approved.ID, call.Args, "", 0)
	_, reportErr := w.Gate.Report(ctx, w.Agent.Token, approved.ID, api.Report{Outcome: api.OutcomeFailed, Result: "chosen-by-agent"})
	w.Must(errors.Join(claimErr, reportErr))

	w.SetFault(func(statement string, _ bool) error {
		if statement == "COMMIT" || strings.Contains(statement, "sum(pending)") {
			return errors.New("down")
		}
		return nil
	})
	if _, err := w.Gate.Cancel(ctx, w.Agent.Token, cancelled.ID); err == nil {
		t.Fatal("the commit did not fail")
	}
	if pending, given := scrape(t, handler)["assent_pending_requests"]; given {
		t.Errorf("with no answer from the database, %v are pending", pending)
	}
	w.SetFault(nil)
	_, err = w.Gate.Cancel(ctx, w.Agent.Token, cancelled.ID)
	w.Must(err)
	m.FailuresOf("telegram")("sendMessage", "429")
	m.FailuresOf("telegram")("getUpdates", "none")

	got := scrape(t, handler)
	for sample, want := range map[string]float64{
		`assent_ready`: 1, `assent_pending_requests`: 1, `assent_requests_total`: 3,
		`assent_endings_total{reason="person", status="approved"}`:            1,
		`assent_endings_total{reason="caller_cancelled", status="cancelled"}`: 1,
		`assent_outcomes_total{outcome="failed", reason=""}`:                  1,
		`assent_decision_seconds_bucket{le="5"}`:                              0,
		`assent_decision_seconds_bucket{le="10"}`:                             1,
		`assent_decision_seconds_bucket{le="+Inf"}`:                           1,
		`assent_decision_seconds_sum`:                                         7,
		`assent_delivery_lag_seconds_bucket{le="0.5"}`:                        0,
		`assent_delivery_lag_seconds_bucket{le="1"}`:                          1,
		`assent_delivery_lag_seconds_count`:                                   1,
		`assent_telegram_errors_total{code="429", method="sendMessage"}`:      1,
		`assent_telegram_errors_total{code="none", method="getUpdates"}`:      1,
	} {
		if value, found := got[sample]; !found || value != want {
			t.Errorf("%s is %v (found: %v), want %v", sample, value, found, want)
		}
	}
	for sample := range got {
		if strings.Contains(sample, "chosen-by-agent") || strings.Contains(sample, `"bot"`) {
			t.Errorf("%s holds an agent's text", sample)
		}
	}

	other := httptest.NewRecorder()
	if handler.ServeHTTP(other, httptest.NewRequest(http.MethodGet, "/v1/audit", nil)); other.Code != http.StatusNotFound {
		t.Errorf("another path got %d", other.Code)
	}
}

// BenchmarkObserve is all that the commits of one round trip pay.
func BenchmarkObserve(b *testing.B) {
	m := metrics.New()
	steps := []store.Step{{Event: "requested"}, {Event: "approved", Reason: "person", Age: time.Second}, {Event: "claimed"}, {Event: "succeeded"}}
	for b.Loop() {
		for i := range steps {
			m.Observe(steps[i : i+1])
		}
	}
}

func TestOnceSomeoneIsLimitedTheCountsNeedATokenWithNoLimit(t *testing.T) {
	m := metrics.New()
	w := gatetest.New(t, storetest.SQLite(t), gate.Config{Queue: true, Observe: m.Observe})
	handler := m.Before(w.Node, w.Store, http.NotFoundHandler())
	w.Decide(w.Ana, w.Submit(w.Agent, gatetest.Shell("ls")).ID, api.Deny)
	check.Equal(t, scrape(t, handler)["assent_requests_total"], 1)

	sam, monitor := w.EnrolAs("Sam", 0, api.RoleAuditor, "support"), w.EnrolAs("monitor", 0, api.RoleAuditor)
	for _, token := range []string{"", "unknown", sam.Secret, w.Agent.Secret} {
		samples := scrapeWith(t, handler, token)
		check.Equal(t, samples["assent_ready"], 1)
		check.Equal(t, samples["assent_counts_withheld"], 1)
		for name := range samples {
			if name != "assent_ready" && name != "assent_counts_withheld" && !strings.HasPrefix(name, "assent_last_") {
				t.Errorf("%s is served", name)
			}
		}
	}
	samples := scrapeWith(t, handler, monitor.Secret)
	check.Equal(t, samples["assent_requests_total"], 1)
	check.Equal(t, samples["assent_counts_withheld"], 0)
}

func TestCallbacksAreWithheldWithTheCounts(t *testing.T) {
	m := metrics.New()
	w := gatetest.New(t, storetest.SQLite(t), gate.Config{})
	handler := m.Before(w.Node, w.Store, http.NotFoundHandler())
	w.Store.Health().Failed(health.CallbackPart("billing"), health.Problem{Cause: health.NoAnswer})
	m.Observe([]store.Step{{Event: approval.EventCallbackDelivered}, {Event: approval.EventCallbackDelivered}, {Event: approval.EventCallbackGivenUp}})
	samples := scrape(t, handler)
	check.Equal(t, samples[`assent_failing{cause="no_answer", part="callback:billing"}`], 1)
	check.Equal(t, samples["assent_ready"], 1)
	check.Equal(t, samples["assent_callbacks_delivered_total"], 2)
	check.Equal(t, samples["assent_callbacks_given_up_total"], 1)

	w.EnrolAs("Sam", 0, api.RoleAuditor, "support")
	for name := range scrape(t, handler) {
		if strings.Contains(name, "callback") {
			t.Errorf("%s is served", name)
		}
	}
}
