package inbox_test

import (
	"fmt"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/test/check"
)

func TestALongQueueIsListedAsItIsDecided(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	var ids []string
	for i := range api.QueueLength + 10 {
		ids = append(ids, s.ask(fmt.Sprint("./deploy.sh --shard ", i)))
	}
	page := s.page(s.Ana)
	page.WaitText("#count", "100+")
	page.WaitFor(shown(ids[0]))
	check.Equal(t, page.Count("#rows li"), api.QueueLength)
	look(t, page, "long-queue")

	page.Click("#more a")
	page.WaitText("#page", "./deploy.sh --shard 109")
	page.Click(`[data-page="inbox"]`)

	fresh := s.ask("make release")
	page.WaitFor(row(fresh))
	for _, id := range ids[:api.QueueLength/2] {
		s.Decide(s.Ben, id, api.Deny)
	}
	page.WaitFor(row(ids[len(ids)-1]))
	page.Wait(`more.hidden && count.textContent === "61"`)
}
