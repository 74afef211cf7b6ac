package inbox

import (
	"net/http"

	"github.com/assent/assent/internal/admission"
)

// maxLargeBodies is how many calls with a large body, such as the edit of a long file, are served at once.
const maxLargeBodies = 16

// boundLargeBodies is needed because a sealed call must be read before its sender is known. A decision
// or a pause is small, and is never held up here.
func boundLargeBodies(next http.Handler) http.Handler {
	slots := make(chan struct{}, maxLargeBodies)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength >= 0 && r.ContentLength <= admission.Small {
			next.ServeHTTP(w, r)
			return
		}
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
			next.ServeHTTP(w, r)
		default:
			w.Header().Set("Retry-After", "1")
			w.Header().Set("Connection", "close") // or net/http would wait for the unread body before it answers
			http.Error(w, "The gate is receiving too many long forms. Try again in a moment.", http.StatusTooManyRequests)
		}
	})
}
