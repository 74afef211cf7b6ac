package store

import (
	"fmt"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// The conditions of the partial indexes on open requests. SQLite uses such an index only for a query that
// has its very words. PostgreSQL keeps the plan that it made for a small table, in which all indexes look
// alike, so each condition is worded to fit one index alone.
const (
	isOpen           = `due_at > 0 AND due_at <> 0`
	isQueued         = `status = 'pending' AND id <> ''`
	isPendingOfAgent = `status = 'pending' AND agent <> ''`
	isUnstarted      = `status IN ('pending', 'approved') AND outcome = ''`
	isInSession      = isUnstarted + ` AND session <> ''`
	isReplyWait      = isUnstarted + ` AND private_to <> ''`
	isOpenInTurn     = `status IN ('pending', 'approved') AND outcome IN ('', 'running') AND agent = 'chat'`
	isRunningHook    = `outcome = 'running' AND hook_args <> ''`

	// queueOrder is seq, in a form that only the indexes of pending requests have.
	queueOrder = `seq + 0`
)

// Stride is how many open requests one writer's turn may go through.
const Stride = 16

// UnstartedInSession lists up to Stride of the requests of an agent's session that may yet run.
func (r Reader) UnstartedInSession(agent, session string) ([]string, error) {
	return column[string](r, `SELECT id FROM requests WHERE `+isInSession+` AND agent = ? AND session = ? LIMIT ?`, agent, session, Stride)
}

// ReplyWaits lists up to Stride of the questions with which a session waits for its next instruction.
// Each new one ends those before it.
func (r Reader) ReplyWaits(agent, session string) ([]string, error) {
	return column[string](r, `SELECT id FROM requests WHERE `+isReplyWait+` AND agent = ? AND session = ? LIMIT ?`, agent, session, Stride)
}

// OpenOfTurn lists up to limit of the requests that a chat turn's token made or holds, and that have not ended.
func (r Reader) OpenOfTurn(tokenID string, limit int) ([]string, error) {
	// A request has one of the two, and never both.
	return column[string](r, `SELECT id FROM requests WHERE `+isOpenInTurn+` AND token_id || held_by = ? ORDER BY seq + 0 LIMIT ?`, tokenID, limit)
}

// PendingPlans lists the pending requests that may be a coding agent's plan.
func (r Reader) PendingPlans() ([]string, error) {
	return column[string](r, `SELECT id FROM requests WHERE `+isUnstarted+` AND tool = '`+api.PlanTool+`' AND status <> 'approved'`)
}

// The lists below are as long as the backlog, or read as much. They are not for a writer's turn.

// OpenOfToken lists the requests that a token made, and that have not ended.
func (r Reader) OpenOfToken(tokenID string) ([]string, error) {
	return column[string](r, `SELECT id FROM requests WHERE `+isOpen+` AND token_id = ?`, tokenID)
}

// OpenAfter lists the requests that are newer than a Seq, and have not ended.
func (r Reader) OpenAfter(seq int64) ([]string, error) {
	return column[string](r, `SELECT id FROM requests WHERE seq > ? AND due_at + 0 <> 0`, seq)
}

// OpenOnNodes lists the open requests that may depend on a node: for their caller's contact, or for their run.
func (r Reader) OpenOnNodes() ([]string, error) {
	return column[string](r, `SELECT id FROM requests WHERE `+isOpen+` AND (detached = '' OR kind = 'staged')`)
}

// requestsWith is the table of requests with only some of its columns.
func requestsWith(wanted func(column string) bool) table[request] {
	return newTable("requests", slices.DeleteFunc(slices.Clone(requests.fields), func(f field[request]) bool { return !wanted(f.column) })...)
}

var outlines = requestsWith(func(column string) bool {
	return !slices.Contains([]string{"args", "payload", "summary", "annotations", "facts", "result", "hook_disk"}, column)
})

// outlineBatch is how many requests EachOutline reads with one statement.
const outlineBatch = 64

// EachOutline visits some requests in the order given, each with its cards. It leaves out their
// arguments and other bulk, so they must not be shown or saved. It holds no connection while visit runs.
func (r Reader) EachOutline(ids []string, visit func(*approval.Request, []approval.Card) error) error {
	for batch := range slices.Chunk(ids, outlineBatch) {
		byID, cardsOf, err := r.outlinesOf(batch)
		if err != nil {
			return fmt.Errorf("read open requests: %w", err)
		}
		for _, id := range batch {
			if byID[id] == nil { // it has ended, and been pruned
				continue
			}
			if err := visit(byID[id], cardsOf[id]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r Reader) outlinesOf(ids []string) (map[string]*request, map[string][]card, error) {
	args := make([]any, outlineBatch) // always as many, so that there is one statement to prepare
	for i := range args {
		args[i] = ids[min(i, len(ids)-1)]
	}
	byID, cardsOf := map[string]*request{}, map[string][]card{}
	err := outlines.each(r, `WHERE id IN (`+marks(outlineBatch)+`)`, args, func(found *request) error {
		byID[found.ID] = found
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	err = cards.each(r, `WHERE request_id IN (`+marks(outlineBatch)+`) ORDER BY request_id, id`, args, func(found *card) error {
		cardsOf[found.RequestID] = append(cardsOf[found.RequestID], *found)
		return nil
	})
	return byID, cardsOf, err
}

var authorities = requestsWith(func(column string) bool {
	return slices.Contains([]string{
		"seq", "id", "created_at", "project", "private_to", "initiator", "guest_account", "requirements", "escalations", "votes",
	}, column)
})

// QueueAfter lists up to limit pending requests that are newer than a Seq, oldest first, in some projects
// or in all. Each has only what says who may read and decide it.
func (r Reader) QueueAfter(seq int64, projects []string, limit int) ([]approval.Request, error) {
	var where conditions
	where.add(isQueued+` AND `+queueOrder+` > ?`, seq)
	where.oneOf("project", projects)
	return authorities.all(r, where.clause()+` ORDER BY `+queueOrder+` LIMIT ?`, append(where.args, limit)...)
}
