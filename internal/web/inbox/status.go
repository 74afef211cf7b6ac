package inbox

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/skip2/go-qrcode"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/bot"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/util/health"
)

type statusPage struct {
	*approval.Directory
	Obstacle   health.State // what keeps this node from working, if anything does
	Bound      []boundChat
	Bots       []bot.Standing // those that the gate was started with
	Offered    []bot.Standing // all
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
	page.Offered, err = in.config.Bots(r.Context())
	if err != nil {
		return err
	}
	page.Bots = slices.DeleteFunc(slices.Clone(page.Offered), func(b bot.Standing) bool { return !b.Started })
	for _, bound := range dir.Chats {
		if bound.Bound {
			page.Bound = append(page.Bound, boundChat{bound, chatName(bound.Place, dir)})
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
	chat.Invitation
	Minutes int
	Size    int    // of the QR code, with its margin
	Path    string // its dark squares, in SVG
}

func (in *Inbox) pair(w http.ResponseWriter, r *http.Request, session approval.Token) error {
	bots, err := in.config.Bots(r.Context())
	if err != nil {
		return err
	}
	i := slices.IndexFunc(bots, func(b bot.Standing) bool { return b.Service == r.PathValue("service") && b.Username != "" })
	if i < 0 {
		return approval.Refuse(api.CodeNotOffered, "The gate has not reached that service's bot, so there is nothing to pair with yet.")
	}
	pairingCode, err := in.core.Keeper.PairOwn(r.Context(), session)
	if err != nil {
		return err
	}
	p := pairing{Invitation: bots[i].Invite(bots[i].Settings, bots[i].Username, pairingCode), Minutes: int(directory.PairingLife.Minutes())}
	if p.Link == "" {
		return in.render(w, "pairing", p)
	}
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
