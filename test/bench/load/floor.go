package load

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
)

// floor calls the bare server that the gates are compared with.
type floor struct {
	url   string
	http  *http.Client
	timed timer
}

func newFloor(job Job, timed timer) *floor {
	return &floor{url: job.URLs[0], http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: Crowd}}, timed: timed}
}

func (f *floor) do(ctx context.Context, _ Work, c call) error {
	return f.timed(RoundTrip, func() error {
		id, err := f.post(ctx, "/ask", c.args)
		if err != nil {
			return err
		}
		_, err = f.post(ctx, "/decide", id)
		return err
	})
}

func (f *floor) wait(ctx context.Context, c call, asked func()) error {
	if _, err := f.post(ctx, "/ask", c.args); err != nil {
		return err
	}
	asked()
	for {
		if _, err := f.post(ctx, "/wait", nil); err != nil {
			return err
		}
	}
}

func (f *floor) post(ctx context.Context, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, f.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := f.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the floor failed: %s", reply)
	}
	return reply, err
}
