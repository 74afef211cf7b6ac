package httpapi

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"net/http"
	"reflect"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

const (
	// UpdatesPath is where Telegram, or a relaying application, posts updates.
	UpdatesPath = "/telegram/updates"

	secretHeader = "X-Telegram-Bot-Api-Secret-Token"
	secretScheme = "telegramSecret"
)

// Option adds a part to the API.
type Option func(*server)

// updates is who may post an update, and what takes it.
type updates struct {
	secret  [sha256.Size]byte // hashed, so that comparing it does not show even its length
	receive func(ctx context.Context, body []byte) error
}

// WithUpdates opens UpdatesPath to those who have the secret. Receive must return only once the
// update is on disk.
func WithUpdates(secret string, receive func(ctx context.Context, body []byte) error) Option {
	return func(s *server) { s.updates = &updates{sha256.Sum256([]byte(secret)), receive} }
}

func (s *server) updatesRoute() route {
	return route{
		method: http.MethodPost, path: UpdatesPath, name: "postTelegramUpdate", summary: "Hand over one Update of the Telegram Bot API",
		access: updateSecret, body: reflect.TypeFor[json.RawMessage](),
		reply: reflect.TypeFor[receipt](), success: map[int]string{http.StatusOK: "It is stored, now or before, and will be handled once."},
		refuses: []api.Code{api.CodeNotFound},
		handle:  s.postUpdate,
	}
}

func (s *server) postUpdate(c *call) error {
	if s.updates == nil {
		return approval.Refuse(api.CodeNotFound, `this gate takes no updates here; that needs a bot token, and telegram.mode "webhook" or "relay"`)
	}
	sent := sha256.Sum256([]byte(c.r.Header.Get(secretHeader)))
	if subtle.ConstantTimeCompare(sent[:], s.updates.secret[:]) != 1 {
		return approval.Refuse(api.CodeUnauthorized, "the header %s must hold the secret in telegram.secret_file", secretHeader)
	}
	defer Vouch(c.r.Context())()
	if err := c.readBody(); err != nil {
		return err
	}
	if err := s.updates.receive(c.r.Context(), c.body); err != nil {
		return err
	}
	return c.reply(http.StatusOK, receipt{})
}

// receipt is an empty reply, named because every schema in the OpenAPI document must be.
type receipt struct{}
