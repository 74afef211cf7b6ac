package gate

import (
	"fmt"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
)

// setInitialStatus ends a request that nobody need or can be asked about. Otherwise it returns its routes.
func (g *Gate) setInitialStatus(tx *store.Tx, r *approval.Request, effect policy.Effect) ([]approval.Route, error) {
	dir := tx.Directory()
	if reason, detail := halted(r, dir); reason != "" {
		r.DecidingRules = nil
		r.End(api.StatusDenied, reason, detail, tx.Now)
		return nil, nil
	}
	if effect != policy.Ask {
		r.Editable, r.Hook.Protected = false, nil // nobody will see it in time
		decideByPolicy(r, effect, tx.Now)
		return nil, nil
	}
	if err := denyIfRepeat(tx, r); err != nil {
		return nil, err
	}
	if !r.Pending() {
		return nil, nil
	}
	if reason, detail := r.Obstacle(dir); reason != "" {
		r.End(api.StatusUndeliverable, reason, detail, tx.Now)
		return nil, nil
	}
	if named := dir.Current(r.Chat); !named.IsZero() && !r.Binding(named, dir).Covers(r.Project) {
		r.End(api.StatusUndeliverable, api.ReasonChatNotAllowed, chatDetail(named, dir), tx.Now)
		return nil, nil
	}
	if err := applyGrants(tx, r); err != nil {
		return nil, err
	}
	if !r.Pending() {
		return nil, nil
	}
	routes := r.Routes(dir, g.config.Chats)
	r.Routed, r.Seen = len(routes) > 0, g.watched(r, dir)
	return routes, g.endIfNoSurface(tx, r)
}

// halted says whether a person has stopped the gate, or the request's project or session, which beats every rule.
func halted(r *approval.Request, dir *approval.Directory) (api.Reason, string) {
	if pause := dir.PauseOf(r.Project); pause.On() {
		return api.ReasonPaused, pausedDetail(pause)
	}
	if stop, stopped := dir.Stop(r.Agent, r.Session, r.Project); stopped {
		return api.ReasonSessionStopped, stoppedDetail(stop.By)
	}
	return "", ""
}

func chatDetail(ref approval.Place, dir *approval.Directory) string {
	command := "assent chats add --id=" + ref.String()
	if dir.Binding(ref).Bound {
		return fmt.Sprintf("Chat %s is limited to other projects. Change that with `%s --project NAME`.", ref, command)
	}
	return fmt.Sprintf("Chat %s is not bound. Send /bind in it, or run `%s`.", ref, command)
}

func (g *Gate) surfaceDetail(r *approval.Request, dir *approval.Directory) string {
	name := "NAME"
	if names := r.OnceEscalated().DeciderNames(dir); len(names) > 0 {
		name = names[0]
	}
	if len(g.config.Chats) == 0 {
		return fmt.Sprintf("Nobody who may decide is watching, and no chat service is set up. Run `assent watch --as %s`, or %s.",
			name, g.config.HowToSetUpChat)
	}
	return fmt.Sprintf("Nobody who may decide is watching, and no bound chat covers it. Run `assent pair %s` or `assent watch --as %[1]s`.", name)
}
