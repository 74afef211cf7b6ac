package gate

import (
	"context"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// AuthoriseAnswer is Authorise for someone who is about to type an answer. It also refuses whatever
// would keep any answer of theirs from counting, so that they do not type in vain.
func (g *Gate) AuthoriseAnswer(ctx context.Context, attempt Attempt) (*approval.Request, error) {
	return g.actOnQuestion(ctx, attempt, func(a *acting) error {
		if !a.request.Question.TakesText() {
			return refusal(a.request, api.CodeNotOffered, "This question takes no typed answer. Pick from its choices.")
		}
		return nil
	})
}

// AuthoriseEdit is Authorise for someone who is about to edit a revision of a call. Once it has
// passed, the attempt's chat may be shown the call's arguments.
func (g *Gate) AuthoriseEdit(ctx context.Context, attempt Attempt, revision int) (*approval.Request, error) {
	return g.act(ctx, attempt, "", func(a *acting) error {
		if err := a.checkShown(); err != nil {
			return err
		}
		if err := g.checkTimely(a); err != nil {
			return err
		}
		if revision != a.request.Edit.Revision {
			return errEditedSince(a.request)
		}
		return a.checkMayEdit()
	})
}
