package metrics

import (
	"time"

	"github.com/assent/assent/internal/util/health"
)

// health writes the account's parts and causes, which are constants or names from assent.toml, and none of its messages.
func (p *page) health(report health.Report) {
	ready := 1
	if report.Obstacle().Failing() {
		ready = 0
	}
	p.gauge("assent_ready", "Whether the database can be read and written, and this node holds a lease.", ready)

	const failing = "assent_failing"
	p.head(failing, "gauge", "1 for each part that has failed and not worked since, with the cause.")
	for _, state := range report {
		if state.Failing() {
			p.line("%s{part=%q,cause=%q} 1", failing, state.Part, state.Cause)
		}
	}
	p.partTimes("assent_last_success_timestamp_seconds", "When each part last worked.", report,
		func(state health.State) time.Time { return state.WorkedAt })
	p.partTimes("assent_last_failure_timestamp_seconds", "When each part last failed.", report,
		func(state health.State) time.Time { return state.FailedAt })
}

// partTimes leaves out the parts whose time is zero.
func (p *page) partTimes(name, help string, report health.Report, timeOf func(health.State) time.Time) {
	p.head(name, "gauge", help)
	for _, state := range report {
		if at := timeOf(state); !at.IsZero() {
			p.line("%s{part=%q} %d", name, state.Part, at.Unix())
		}
	}
}
