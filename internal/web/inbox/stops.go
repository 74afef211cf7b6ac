package inbox

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// resumeSession takes AGENT/SESSION with each part escaped, as the page holds it, since HTML would
// alter a raw name.
func (in *Inbox) resumeSession(_ http.ResponseWriter, r *http.Request, session approval.Token) error {
	escapedAgent, escapedName, _ := strings.Cut(r.PostForm.Get("session"), "/")
	agent, agentErr := url.QueryUnescape(escapedAgent)
	name, nameErr := url.QueryUnescape(escapedName)
	if errors.Join(agentErr, nameErr) != nil {
		return approval.Refuse(api.CodeInvalid, "That names no session. Reload the page.")
	}
	return in.core.Keeper.ResumeSession(r.Context(), who(session), agent, name)
}
