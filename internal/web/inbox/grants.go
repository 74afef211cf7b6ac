package inbox

import (
	"net/http"

	"github.com/assent/assent/internal/approval"
)

func (in *Inbox) grants(w http.ResponseWriter, r *http.Request, session approval.Token) error {
	grants, err := in.view(session).Grants(r.Context())
	if err != nil {
		return err
	}
	return in.render(w, "grants", grants)
}

func (in *Inbox) revokeGrant(_ http.ResponseWriter, r *http.Request, session approval.Token) error {
	_, err := in.core.Keeper.RevokeGrant(r.Context(), who(session), r.PathValue("id"))
	return err
}
