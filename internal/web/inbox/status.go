package inbox

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/skip2/go-qrcode"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/util/health"
)

type statusPage struct {
	*approval.Directory
	Obstacle   health.State // what keeps this node from working, if anything does
	Bound      []boundChat
	Bot        telegram.Status
	HasBot     bool
	Me         approval.Person
	SessionEnd time.Time
	Release    string
}

type boundChat struct {
	approval.Chat
	Name string
}

func (in *Inbox) status(w http.ResponseWriter, r *http.Request, session approval.Token) error {
	dir, err := in.view(session).Directory(r.Context())
	if err != nil {
		return err
	}
	page := statusPage{Directory: dir, SessionEnd: session.ExpiresAt, Release: in.config.Version}
	page.Obstacle = in.core.Node.Health(r.Context()).Obstacle()
	page.Me, _ = dir.Person(session.Person)
	if page.Bot, page.HasBot, err = in.config.Bot(r.Context()); err != nil {
		return err
	}
	for _, chat := range dir.Chats {
		if chat.Bound {
			page.Bound = append(page.Bound, boundChat{chat, chatName(chat.ChatRef, dir)})
		}
	}
	return in.render(w, "status", page)
}

func (in *Inbox) setPaused(paused bool) Handler {
	return func(_ http.ResponseWriter, r *http.Request, session approval.Token) error {
		_, err := in.core.Keeper.SetPaused(r.Context(), who(session), paused)
		return err
	}
}

type pairing struct {
	Link, Bot, Code string
	Minutes         int
	Size            int    // of the QR code, with its margin
	Path            string // its dark squares, in SVG
}

func (in *Inbox) pair(w http.ResponseWriter, r *http.Request, session approval.Token) error {
	bot, hasBot, err := in.config.Bot(r.Context())
	if err != nil {
		return err
	}
	if !hasBot || bot.Username == "" {
		return approval.Refuse(api.CodeNotOffered, "The gate has not reached a Telegram bot, so there is nothing to pair with yet.")
	}
	p := pairing{Bot: bot.Username, Minutes: int(directory.PairingLife.Minutes())}
	if p.Code, err = in.core.Keeper.PairOwn(r.Context(), session); err != nil {
		return err
	}
	p.Link = "https://t.me/" + url.PathEscape(p.Bot) + "?start=" + p.Code
	code, err := qrcode.New(p.Link, qrcode.Medium)
	if err != nil {
		return err
	}
	modules := code.Bitmap() // with the quiet margin
	var path strings.Builder
	for y, row := range modules {
		for x, dark := range row {
			if dark {
				fmt.Fprintf(&path, "M%d %dh1v1h-1z", x, y)
			}
		}
	}
	p.Size, p.Path = len(modules), path.String()
	return in.render(w, "pairing", p)
}
