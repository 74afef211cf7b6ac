package bot

import (
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/lazy"
)

// login answers with a link into the inbox. The Keeper refuses any chat but the person's own.
func (m message) login(ctx context.Context) error {
	code, err := m.Keeper.StartOwnLogin(ctx, m.caller(m.loggingIn()))
	if err != nil {
		return err
	}
	link := m.gateURL + directory.LoginPath(code)

	// The link stays off the first line, which a notification shows.
	text := new(card.Text).Plain("Open this link, and press Sign in, to use the inbox as ").Name(m.person.Name).Plain(":\n").Link(link)
	text.Plain(fmt.Sprintf("\nIt works once, for %.0f minutes. Whoever opens it acts as you, so give it to nobody, and to no agent.",
		directory.LoginLife.Minutes()))
	if isLoopback(m.gateURL) {
		text.Prose("\n⚠ It opens only on the gate's own machine. For any other, the gate's administrator must set `public_url` in `assent.toml`.")
	}
	m.answer(text)
	return nil
}

// loggingIn keeps a /login that is repeated, overtaken or long delayed from replacing a link.
func (m message) loggingIn() store.Guard {
	undoesNothing := func(*store.Tx) ([]restriction, error) { return nil, nil }
	return m.inOrder(m.lifting(m.order("login:"+m.from.Account.ID), undoesNothing))
}

func isLoopback(gateURL string) bool {
	parsed, err := url.Parse(gateURL)
	if err != nil {
		return false
	}
	address, _ := netip.ParseAddr(parsed.Hostname())
	return address.IsLoopback() || strings.EqualFold(parsed.Hostname(), "localhost")
}

// codeInLink also matches in JSON, which may escape each slash.
var codeInLink = lazy.Regexp(`#\\?/login\\?/[A-Z2-7]{26,}`)

// withoutLoginCodes blanks the code of each sign-in link, which comes back to the gate when someone
// pastes, forwards or replies to it. The text keeps its length, so that offsets into it still hold.
func withoutLoginCodes(text string) string {
	return codeInLink().ReplaceAllStringFunc(text, func(found string) string {
		start := strings.LastIndex(found, "/") + 1
		return found[:start] + strings.Repeat("x", len(found)-start)
	})
}
