package metrics

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// pairCounter counts by the values of two labels, which are plain words.
type pairCounter map[[2]string]uint64

// bounds are the upper ends of a histogram's buckets, in seconds.
var bounds = [...]float64{0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800, 3600}

type histogram struct {
	buckets [len(bounds) + 1]uint64
	sum     float64
}

func (h *histogram) observe(d time.Duration) {
	seconds := max(d, 0).Seconds() // a clock can be set back
	bucket, _ := slices.BinarySearch(bounds[:], seconds)
	h.buckets[bucket]++
	h.sum += seconds
}

// page is a reply in version 0.0.4 of the text format.
type page []byte

func (p *page) line(format string, args ...any) { *p = fmt.Appendf(*p, format+"\n", args...) }

func (p *page) head(name, kind, help string) {
	p.line("# HELP %s %s", name, help)
	p.line("# TYPE %s %s", name, kind)
}

func (p *page) gauge(name, help string, value int) {
	p.head(name, "gauge", help)
	p.line("%s %d", name, value)
}

func (p *page) counter(name, help string, value uint64) {
	p.head(name, "counter", help)
	p.line("%s %d", name, value)
}

func (p *page) pairCounter(name, help, first, second string, c pairCounter) {
	p.head(name, "counter", help)
	for _, values := range slices.SortedFunc(maps.Keys(c), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		p.line("%s{%s=%q,%s=%q} %d", name, first, values[0], second, values[1], c[values])
	}
}

func (p *page) histogram(name, help string, h histogram) {
	p.head(name, "histogram", help)
	var count uint64
	for i, bound := range bounds {
		count += h.buckets[i]
		p.line(`%s_bucket{le="%g"} %d`, name, bound, count)
	}
	count += h.buckets[len(bounds)]
	p.line(`%s_bucket{le="+Inf"} %d`, name, count)
	p.line("%s_sum %g", name, h.sum)
	p.line("%s_count %d", name, count)
}
