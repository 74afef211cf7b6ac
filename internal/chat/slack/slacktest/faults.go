package slacktest

import (
	"math"
	"net/http"
	"sync"
	"time"
)

// Always is the count of a fault that lasts until its stop function is called.
const Always = -1

// AnyMethod is the method of a fault that catches every call.
const AnyMethod = ""

// fault makes calls to one method stall or fail. Of several that match a call, the oldest strikes.
type fault struct {
	method      string
	left        int  // how many more calls it catches, or Always
	holds       bool // it stalls the call until released is closed, and does not answer it
	afterEffect bool // the call takes effect before it gets the response
	response    response
	released    chan struct{}
}

// Fail answers the next n calls to a method with an error such as "restricted_action".
func (s *Server) Fail(method, code string, n int) (stop func()) {
	return s.addFault(&fault{method: method, left: n, response: refusalResponse(method, refuse(code))})
}

// FailAfterEffect is Fail for calls that take effect all the same, as with "internal_error".
func (s *Server) FailAfterEffect(method, code string, n int) (stop func()) {
	return s.addFault(&fault{method: method, left: n, afterEffect: true, response: refusalResponse(method, refuse(code))})
}

// RateLimit answers the next n calls to a method with HTTP 429. Retry-After is in whole seconds.
func (s *Server) RateLimit(method string, n int, retryAfter time.Duration) (stop func()) {
	return s.addFault(&fault{method: method, left: n, response: rateLimited(retryAfter)})
}

// LoseReply lets the next call to a method take effect, and then cuts its connection.
func (s *Server) LoseReply(method string) {
	s.addFault(&fault{method: method, left: 1, afterEffect: true})
}

// Hold stalls every call to a method before it takes effect. A held call is among Calls, and goes on
// at its release even if its client has given up.
func (s *Server) Hold(method string) (release func()) {
	return s.addFault(&fault{method: method, left: Always, holds: true})
}

// HoldNext is Hold for one call only, so that later ones overtake it.
func (s *Server) HoldNext(method string) (release func()) {
	return s.addFault(&fault{method: method, left: 1, holds: true})
}

// SetDown starts or ends an outage, which drops the app's sockets and answers every request with 503.
func (s *Server) SetDown(down bool) {
	s.mu.Lock()
	defer s.unlockAndNotify()
	s.down = down
	if down {
		s.dropSockets()
	}
}

func (s *Server) addFault(f *fault) (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, known := methods[f.method]
	if !known && f.method != AnyMethod && f.method != ResponseURL && f.method != UploadURL {
		s.failScene("no method %q to break", f.method)
	}
	f.released = make(chan struct{})
	s.faults = append(s.faults, f)
	return sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		f.left = 0
		close(f.released)
	})
}

// takeFault uses up one strike of the first matching fault, among those that hold or those that answer.
func (s *Server) takeFault(method string, holds bool) *fault {
	for _, f := range s.faults {
		matches := f.method == method || f.method == AnyMethod
		if !matches || f.holds != holds || f.left == 0 {
			continue
		}
		if f.left != Always {
			f.left--
		}
		return f
	}
	return nil
}

func rateLimited(wait time.Duration) response {
	return response{
		status:     http.StatusTooManyRequests,
		body:       refuse("ratelimited").body(),
		retryAfter: int(math.Ceil(wait.Seconds())),
	}
}
