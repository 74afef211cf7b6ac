package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/assent/assent/api"
)

// AuditHead returns the head of the audit's hash chain, to a person who is not limited to projects.
func (c *Client) AuditHead(ctx context.Context) (api.AuditHead, error) {
	return fetch[api.AuditHead](ctx, c, get("/v1/audit/head"))
}

// ExportAudit writes the whole audit as JSON lines, for a person who is not limited to projects.
// It tries once. After an error, what it wrote is not a whole export.
func (c *Client) ExportAudit(ctx context.Context, w io.Writer) error {
	err := c.exportAudit(ctx, w)
	if failure, ok := errors.AsType[*outage](err); ok {
		return cmp.Or(ctx.Err(), c.unreachable(failure.cause, failure.advice()))
	}
	return err
}

func (c *Client) exportAudit(ctx context.Context, w io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.timing.stall, func() { cancel(errStalled) })
	defer watchdog.Stop()
	in := get("/v1/audit/export")
	in.node = c.node.Load()
	response, err := c.send(ctx, in)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK || mediaOf(response) != "application/jsonl" {
		_, err := c.read(response)
		return cmp.Or(err, c.notAGate(response.StatusCode))
	}
	lines := bufio.NewReader(watchedReader{response.Body, watchdog, c.timing.silence})
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return &outage{errors.New("the export broke off before its end")}
		}
		if _, err := w.Write(line); err != nil {
			return err
		}
		if bytes.HasPrefix(line, []byte(`{"head":`)) {
			return nil
		}
	}
}
