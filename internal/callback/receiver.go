// Package callback posts the callbacks that the store holds to the receivers of assent.toml.
//
// The store adds each one in the transaction of the change that it tells of. From then on it is
// owed, until its receiver answers 2xx or it is given up. Any node with that receiver may send it.
package callback

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/internal/webhook"
)

// defaultTimeout is long, since a receiver often resumes a whole run of an agent before it answers.
const defaultTimeout = 5 * time.Minute

// Receiver is a [callbacks.NAME] section that is ready for use.
type Receiver struct {
	approval.Receiver
	endpoint *webhook.Endpoint
	timeout  time.Duration
}

// Load reads and checks all that the callbacks need. Its error lists every mistake.
func Load(c *config.Config) ([]Receiver, error) {
	var receivers []Receiver
	var mistakes []error
	for _, section := range c.Callbacks {
		endpoint, err := loadEndpoint(section, c.Actions)
		if err != nil {
			mistakes = append(mistakes, fmt.Errorf("[callbacks.%s] %w", section.Name, err))
		}
		receivers = append(receivers, Receiver{section.Receiver, endpoint, cmp.Or(section.Timeout, defaultTimeout)})
	}
	if len(mistakes) > 0 {
		return nil, errors.Join(mistakes...)
	}
	return receivers, nil
}

// loadEndpoint refuses an action's address with that action's secret. Whatever arrives there so
// signed is leave to run, to a server that checks only the signature.
func loadEndpoint(section config.Callback, actions []config.Action) (*webhook.Endpoint, error) {
	key, err := webhook.ReadSecret(section.SecretFile)
	if err != nil {
		return nil, err
	}
	for _, action := range actions {
		if action.URL != section.URL {
			continue
		}
		actionKey, _ := webhook.ReadSecret(action.SecretFile) // the action reports its own mistakes
		if bytes.Equal(key, actionKey) {
			return nil, fmt.Errorf("has the same url and secret as [actions.%s], so a callback could pass for a confirmed call of that action; "+
				`give it another url, or a secret_file of its own, made with: echo "whsec_$(openssl rand -base64 32)"`, action.Name)
		}
	}
	return webhook.New(section.URL, key)
}

// post tries once, and returns "" if the receiver took the message. It reads only the reply's status.
func (r Receiver) post(ctx context.Context, clk clock.Clock, id string, body []byte) failure {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	deadline := clk.At(clk.Now().Add(r.timeout))
	go func() {
		select {
		case <-deadline:
			cancel()
		case <-ctx.Done():
		}
	}()
	response, err := r.endpoint.Post(ctx, id, body)
	if err != nil {
		return failureOfError(ctx, err)
	}
	_ = response.Body.Close() // nothing was to be read from it
	return failureOfStatus(response.StatusCode)
}
