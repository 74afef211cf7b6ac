package inbox

import (
	"net/http"
	"net/url"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// resumeSession takes the name escaped, as the page holds it, since HTML would alter a raw one.
func (in *Inbox) resumeSession(_ http.ResponseWriter, r *http.Request, session approval.Token) error {
	name, err := url.QueryUnescape(r.PostForm.Get("session"))
	if err != nil {
		return approval.Refuse(api.CodeInvalid, "That names no session. Reload the page.")
	}
	return in.gate.ResumeSession(r.Context(), who(session), name)
}
