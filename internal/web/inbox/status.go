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
	Bound      []chatRow
	Bots       []bot.Standing // those that the gate was started with
	Offered    []bot.Standing // all
	Me         approval.Person
	SessionEnd time.Time
	Release    string
	AuditHead  string        // for a person with no limit
	Callbacks  health.Report // the same
}

func (in *Inbox) status(w http.ResponseWriter, r *http.Request, session approval.Token) error {
	me, dir, err := in.viewer(r.Context(), session)
	if err != nil {
		return err
	}
	page := statusPage{Directory: dir, Me: me, Bound: boundChats(dir), SessionEnd: session.ExpiresAt, Release: in.config.Version}
	report := in.core.Node.Health(r.Context())
	page.Obstacle = report.Obstacle()
	page.Offered, err = in.config.Bots(r.Context())
	if err != nil {
		return err
	}
	page.Bots = slices.DeleteFunc(slices.Clone(page.Offered), func(b bot.Standing) bool { return !b.Started })
	for i, standing := range page.Bots {
		if me.Limited() && standing.Problem != "" { // it quotes the service, which may name any chat
			page.Bots[i].Problem = "The gate has a problem with " + standing.Title + ". Someone with no limit on their projects can read the cause here."
		}
	}
	if !me.Limited() {
		page.Callbacks, _ = report.SplitCallbacks()
		head, err := in.view(session).AuditHead(r.Context())
		if err == nil { // the rest of this page matters most when the database fails
			page.AuditHead = head.String()
		}
	}
	return in.render(w, "status", page)
}

type pairing struct {
	chat.Invitation
	For     string // whose account it pairs, unless that is the viewer's own
	Minutes int
	Size    int    // of the QR code, with its margin
	Path    string // its dark squares, in SVG
}

func (in *Inbox) pair(w http.ResponseWriter, r *http.Request, session approval.Token) error {
	standing, err := in.reachedBot(r)
	if err != nil {
		return err
	}
	pairingCode, err := in.core.Keeper.PairOwn(r.Context(), session)
	if err != nil {
		return err
	}
	return in.renderPairing(w, standing, pairingCode, "")
}

// reachedBot finds the bot of the service that a route names, if the gate has reached it.
func (in *Inbox) reachedBot(r *http.Request) (bot.Standing, error) {
	bots, err := in.config.Bots(r.Context())
	if err != nil {
		return bot.Standing{}, err
	}
	i := slices.IndexFunc(bots, func(b bot.Standing) bool { return b.Service == r.PathValue("service") && b.Username != "" })
	if i < 0 {
		return bot.Standing{}, approval.Refuse(api.CodeNotOffered, "The gate has not reached that service's bot, so there is nothing to pair with yet.")
	}
	return bots[i], nil
}

func (in *Inbox) renderPairing(w http.ResponseWriter, standing bot.Standing, pairingCode, forPerson string) error {
	p := pairing{
		Invitation: standing.Invite(standing.Settings, standing.Username, pairingCode),
		For:        forPerson, Minutes: int(directory.PairingLife.Minutes()),
	}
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
