package inbox

import (
	"net/http"

	"github.com/assent/assent/internal/approval"
)

type grantsPage struct {
	Me     approval.Person
	Grants []approval.Grant
}

func (in *Inbox) grants(w http.ResponseWriter, r *http.Request, session approval.Token) error {
	grants, err := in.view(session).Grants(r.Context())
	if err != nil {
		return err
	}
	me, _, err := in.viewer(r.Context(), session)
	if err != nil {
		return err
	}
	return in.render(w, "grants", grantsPage{Me: me, Grants: grants})
}

func (in *Inbox) revokeGrant(_ http.ResponseWriter, r *http.Request, session approval.Token) error {
	_, err := in.core.Keeper.RevokeGrant(r.Context(), who(session), r.PathValue("id"))
	return err
}
