package inbox_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/web/inbox/browsertest"
)

// A program that relays can have one call answered twice, and so get two sets of genuine frames.
func TestFramesOfTwoAnswersCannotBeMixed(t *testing.T) {
	var im impostor
	s := newScene(t, gate.Config{}, im.install)
	page := s.page(s.Ana)
	im.answerWith(func(w http.ResponseWriter, r *http.Request) {
		call, _ := io.ReadAll(r.Body)
		frames := func() []string {
			r.Body = io.NopCloser(bytes.NewReader(call))
			reply := httptest.NewRecorder()
			im.relay(struct{ http.ResponseWriter }{reply}, r)
			return strings.SplitAfter(reply.Body.String(), "\n\n")
		}
		success := frames()
		r.Header.Del("Cookie")
		refusal := frames()
		_, _ = io.WriteString(w, success[0]+strings.Join(refusal[1:], ""))
	})
	got := browsertest.Eval[string](page, `import("./static/gate.js").then(({get}) => get("history.csv")).catch(() => "dropped")`)
	if got != "dropped" {
		t.Errorf("the page took %q for the export", got)
	}
}

func TestALateRepeatIsNotToldThatNothingWasDone(t *testing.T) {
	s := newScene(t, gate.Config{})
	stamp := s.Keeper.NewStamp(s.Node.ID())
	s.Must(s.Keeper.SpendStamp(t.Context(), stamp))
	s.Advance(directory.StampLife)
	err := s.Keeper.SpendStamp(t.Context(), stamp)
	if approval.CodeOf(err) != api.CodeEnded || !strings.Contains(err.Error(), "had that already") {
		t.Errorf("the repeat got: %v", err)
	}
}
