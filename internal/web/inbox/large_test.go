package inbox

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/assent/assent/test/check"
)

func TestLargeBodiesKeepNoDecisionOut(t *testing.T) {
	var handler http.Handler
	post := func(size int64) int {
		reply, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", nil)
		r.ContentLength = size
		handler.ServeHTTP(reply, r)
		return reply.Code
	}
	// Each large call stays open while it makes the next, until one is refused.
	open, small := 0, 0
	handler = boundLargeBodies(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.ContentLength >= 0 {
			return
		}
		open++
		if post(-1) == http.StatusTooManyRequests {
			small = post(500)
		}
	}))
	post(-1)
	check.Equal(t, open, maxLargeBodies)
	check.Equal(t, small, http.StatusOK)
	check.Equal(t, post(maxSealed), http.StatusOK)
}
