package callback

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/health"
)

// ProblemOf says why a receiver keeps failing, or returns the zero Problem. It goes by what the
// receiver is still owed, so every node and doctor agree, and its work does not grow with the backlog.
func ProblemOf(read store.Reader, receiver string) (health.Problem, error) {
	failed, err := read.LastFailedCallbackTo(receiver)
	if err != nil {
		return health.Problem{}, unlessNotFound(err)
	}
	oldest, err := read.OldestFailedCallbackTo(receiver)
	if err != nil {
		return health.Problem{}, unlessNotFound(err)
	}
	if failed.FailedAt.Sub(oldest.CreatedAt) < failingAfter {
		return health.Problem{}, nil
	}
	why := failure(failed.Failure).explain()
	message := fmt.Sprintf("%s, for request %s. %s. The oldest message that failed has waited since %s, and each is tried for %d days",
		why.what, failed.RequestID, why.nextStep, oldest.CreatedAt.Format(time.DateTime+" MST"), LimitDays)
	return health.Problem{Cause: why.cause, Message: message}, nil
}

func unlessNotFound(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// updateHealth copies how a receiver stands to the node's account, and logs each change.
func (s *Sender) updateHealth(ctx context.Context, receiver string) error {
	problem, err := ProblemOf(s.store.Read(ctx), receiver)
	if err != nil {
		return fmt.Errorf("read what the callback %s is owed: %w", receiver, err)
	}
	account, part := s.store.Health(), health.CallbackPart(receiver)
	if problem.Cause == "" {
		before := account.Worked(part)
		if before.Failing() {
			s.log.InfoContext(ctx, "a callback no longer fails", "callback", receiver)
		}
		return nil
	}
	before := account.Failed(part, problem)
	if !before.Failing() {
		s.log.WarnContext(ctx, "a callback keeps failing", "callback", receiver, "cause", problem.Message)
	}
	return nil
}
