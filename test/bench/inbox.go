package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path"
	"strings"
)

// visitor is signed in to an inbox, and calls it as its page does.
type visitor struct {
	client    http.Client
	base, key string
}

// visit signs in to a side's first node, with the link that `assent login` prints.
func (s *side) visit(ctx context.Context) (*visitor, error) {
	link, err := s.assent(ctx, "login", personName)
	if err != nil {
		return nil, err
	}
	return signIn(s.job.URLs[0], path.Base(link))
}

func signIn(gateURL, code string) (*visitor, error) {
	v := &visitor{base: gateURL + "/inbox/private/"}
	v.client.Jar, _ = cookiejar.New(nil) // never fails
	reply, err := v.client.PostForm(v.base+"sign-in", url.Values{"code": {code}})
	if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	key, err := io.ReadAll(reply.Body)
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("signing in: %s: %s", reply.Status, key)
	}
	v.key = string(key)
	return v, err
}

// livePage is the stream from which the inbox draws the pending requests.
const livePage = "live"

// open reads a page whole, or livePage until it says that it is ready. The stream stays open until ctx ends.
func (v *visitor) open(ctx context.Context, page string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, v.base+page, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Assent-Key", v.key)
	reply, err := v.client.Do(request)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = reply.Body.Close() })
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("the inbox's page %s: %s", page, reply.Status)
	}
	if page != livePage {
		_, err := io.Copy(io.Discard, reply.Body)
		return err
	}
	for events := bufio.NewReader(reply.Body); ; {
		event, err := events.ReadString('\n')
		if err != nil {
			return errors.Join(errors.New("the inbox's stream ended before it was ready"), err)
		}
		if strings.Contains(event, `"type":"ready"`) {
			go func() { _, _ = io.Copy(io.Discard, events) }()
			return nil
		}
	}
}

// glance opens a page, and closes it.
func (v *visitor) glance(ctx context.Context, page string) error {
	ctx, closePage := context.WithCancel(ctx)
	defer closePage()
	return v.open(ctx, page)
}
