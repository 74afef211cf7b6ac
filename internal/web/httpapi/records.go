package httpapi

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

func (s *server) listRequests(c *call) error {
	queue, err := strconv.ParseBool(cmp.Or(c.value(queueParam), "false"))
	if err != nil {
		return approval.Refuse(api.CodeInvalid, "queue must be true or false")
	}
	if queue {
		return s.listQueue(c)
	}
	page, pageErr := c.page()
	status, statusErr := c.choice(statusParam)
	filter := store.RequestFilter{
		Status: api.Status(status), Words: c.value(searchParam), Tool: c.value(toolParam), Project: c.value(inProjectParam), Page: page,
		MakeRoom: c.ticket.Hold,
		IDPrefix: c.value(idPrefixParam),
	}
	err = cmp.Or(pageErr, statusErr,
		approval.CheckLabel(idPrefixParam.name, filter.IDPrefix, approval.MaxLabel),
		approval.CheckText(searchParam.name, filter.Words, approval.MaxLabel),
		approval.CheckLabel(toolParam.name, filter.Tool, approval.MaxLabel),
		approval.CheckLabel(inProjectParam.name, filter.Project, approval.MaxLabel))
	if err != nil {
		return err
	}
	found, next, err := s.view(c).Requests(c.r.Context(), filter)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, listOf(found, s.Wire, cursorOf(next)))
}

func (s *server) listQueue(c *call) error {
	for _, other := range []param{statusParam, searchParam, toolParam, inProjectParam, idPrefixParam, limitParam} {
		if c.value(other) != "" {
			return approval.Refuse(api.CodeInvalid, "queue takes no other parameter but cursor; leave out %s, or use status=pending", other.name)
		}
	}
	page, err := c.page()
	if err != nil {
		return err
	}
	found, next, err := s.view(c).OwnQueue(c.r.Context(), page.Before, c.ticket.Hold)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, listOf(found, s.Wire, cursorOf(next)))
}

func (s *server) listAudit(c *call) error {
	page, err := c.page()
	if err != nil {
		return err
	}
	related, err := strconv.ParseBool(cmp.Or(c.value(relatedParam), "false"))
	if err != nil {
		return approval.Refuse(api.CodeInvalid, "related must be true or false")
	}
	filter := store.AuditFilter{RequestID: c.value(requestParam), Related: related, Page: page}
	found, next, err := s.view(c).Audit(c.r.Context(), filter)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, api.List[api.AuditEntry]{Items: append([]api.AuditEntry{}, found...), Next: cursorOf(next)})
}

func listOf[From, To any](found []From, wire func(From) To, next string) api.List[To] {
	list := api.List[To]{Items: make([]To, len(found)), Next: next}
	for i, item := range found {
		list.Items[i] = wire(item)
	}
	return list
}

func cursorOf(before int64) string {
	if before == 0 {
		return ""
	}
	return strconv.FormatInt(before, 10)
}

// grantCursor sorts as text in the order of creation, and keeps its place if its grant is revoked.
func grantCursor(g approval.Grant) string {
	return fmt.Sprintf("%020d.%s", g.CreatedAt.UnixMicro(), g.ID)
}

func (s *server) listGrants(c *call) error {
	limit, err := c.limit()
	if err != nil {
		return err
	}
	cursor := c.value(cursorParam)
	if valid, _ := regexp.MatchString(`^(\d{20}\..+)?$`, cursor); !valid {
		return errBadCursor()
	}
	grants, err := s.view(c).Grants(c.r.Context())
	if err != nil {
		return err
	}
	grants = slices.DeleteFunc(grants, func(g approval.Grant) bool { return cursor != "" && grantCursor(g) >= cursor })
	slices.SortFunc(grants, func(a, b approval.Grant) int {
		return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(b.ID, a.ID))
	})
	next := ""
	if len(grants) > limit {
		grants, next = grants[:limit], grantCursor(grants[limit-1])
	}
	return c.reply(http.StatusOK, listOf(grants, approval.Grant.Wire, next))
}

func (s *server) revokeGrant(c *call) error {
	who, err := c.who()
	if err != nil {
		return err
	}
	grant, err := s.Keeper.RevokeGrant(c.r.Context(), who, c.value(idParam))
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, grant.Wire())
}

func (s *server) getPause(c *call) error {
	switches, err := s.view(c).Switches(c.r.Context())
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, switches)
}

func (s *server) setPaused(c *call, paused bool) error {
	who, err := c.who()
	if err != nil {
		return err
	}
	state, err := s.Keeper.SetPaused(c.r.Context(), who, paused, c.query[pausedProjectParam.name]...)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, state)
}
