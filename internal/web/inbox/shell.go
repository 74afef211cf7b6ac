package inbox

import (
	"crypto/rand"
	"encoding/base64"
	"html/template"
	"net/http"
)

// shell is the one page. All that it needs is fetched as it loads, since another program may be
// at the gate's address by the time of a later fetch.
type shell struct {
	Panel           *Panel
	PageID, PageKey string
	Icon            template.URL // inline, since a browser fetches an icon again whenever it likes
}

func (in *Inbox) shell(w http.ResponseWriter, _ *http.Request) error {
	icon, err := files.ReadFile("static/icon.svg")
	if err != nil {
		return err
	}
	pageID := rand.Text()
	return in.render(w, "shell", shell{
		Panel:   in.panel,
		PageID:  pageID,
		PageKey: base64.StdEncoding.EncodeToString(in.pageKey(pageID)),
		Icon:    template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(icon)),
	})
}
