package callback

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/cluster"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/test/check"
)

func (s *scene) anotherNode(sections ...config.Callback) *scene {
	other := &scene{World: s.AnotherNode()}
	other.configure(sections...)
	return other
}

func TestNodesSendEachMessageOnce(t *testing.T) {
	const count = 60
	s, app := onPostgres(t), newSite(t, "app")
	s.configure(app.section)
	nodes := []*scene{s, s.anotherNode(app.section), s.anotherNode(app.section)}
	for i := range count {
		nodes[i%len(nodes)].approved(fmt.Sprint("job ", i))
	}
	var stops []func()
	for _, node := range nodes {
		stops = append(stops, node.run())
	}
	check.Await(t, "every callback to be delivered", func() bool { return s.owed() == 0 })
	for _, stop := range stops {
		stop()
	}
	check.Equal(t, len(app.messages()), count)
}

func TestASilentNodesCallIsTakenOverWithItsLease(t *testing.T) {
	s, app := onPostgres(t), newSite(t, "app")
	s.configure(app.section)
	other := s.anotherNode(app.section)
	release := make(chan struct{})
	app.answerBy(func(w http.ResponseWriter, r *http.Request, _ message) {
		select {
		case <-release:
		case <-r.Context().Done():
		}
		w.WriteHeader(http.StatusInternalServerError)
	})
	id := s.approved("deploy")
	s.Must(s.sender.lanes[0].startDue(t.Context()))
	app.await(t, 1)
	app.answerWith(http.StatusOK)
	other.sendDue()
	check.Equal(t, len(app.messages()), 1)

	s.Clock.Advance(cluster.LeaseLife)
	s.Must(other.Node.Renew(t.Context()))
	other.sendDue()
	check.Equal(t, app.story(id), "approved approved")
	close(release)
	s.sendDue()
	check.DeepEqual(t, s.audited(id), []string{"delivered request.approved to app"})
}

func TestANodeThatLostItsLeaseRegistersAgain(t *testing.T) {
	s, app := onPostgres(t), newSite(t, "app")
	s.configure(app.section)
	s.Clock.Advance(cluster.LeaseLife)
	other := s.anotherNode()
	s.Must(s.Node.Renew(t.Context()))
	s.Must(s.sender.upkeep(t.Context()))
	id := other.approved("deploy")
	s.sendDue()
	check.Equal(t, app.story(id), "approved")
}

func TestNodesWithDifferentSectionsLoseNothing(t *testing.T) {
	s, wide, narrow := onPostgres(t), newSite(t, "app"), newSite(t, "app")
	narrow.section.Agents = []string{"host"}
	s.configure(wide.section)
	withNarrow, withNone := s.anotherNode(narrow.section), s.anotherNode()

	id := withNone.approved("deploy")
	withNarrow.sendDue()
	s.sendAfter(firstWait)
	check.Equal(t, narrow.story(id), "")
	check.Equal(t, wide.story(id), "approved")
	check.Equal(t, s.owed(), 0)
}

func TestWhatIsOwedFollowsTheSectionsName(t *testing.T) {
	onEach(t, func(t *testing.T, s *scene) {
		old, moved := newSite(t, "app"), newSite(t, "app")
		s.configure(old.section)
		ofBot := s.approved("deploy")
		ofHost := s.Decide(s.Ana, s.Submit(s.Host, detached("deploy")).ID, api.Deny).ID

		s.restartWith() // the section is removed, and then put back with another address and fewer agents
		s.approved("while there is none")
		check.Equal(t, s.owed(), 2)
		moved.section.Agents = []string{"bot"}
		s.restartWith(moved.section)
		s.sendDue()

		check.Equal(t, len(old.messages()), 0)
		check.Equal(t, len(moved.messages()), 1)
		check.Equal(t, moved.story(ofBot), "approved")
		check.DeepEqual(t, s.audited(ofHost), []string{
			"given_up request.denied to app: the callback's agent and project no longer cover this request",
		})
	})
}

func TestWhatARenamedSectionWasOwedIsGivenUpOnRecord(t *testing.T) {
	s, renamed := onSQLite(t), newSite(t, "shop")
	s.configure(newSite(t, "app").section)
	id := s.approved("deploy")
	s.Clock.Advance(LimitDays * 24 * time.Hour)
	s.restartWith(renamed.section)
	s.run()
	s.Must(s.Clock.AwaitTimer(t.Context(), s.Clock.Now().Add(giveUpInterval)))
	s.Clock.Advance(giveUpInterval)
	check.Await(t, "a warning", func() bool { return strings.Contains(s.Logged(), "gave up callbacks") })
	check.DeepEqual(t, s.audited(id), []string{
		"given_up request.approved to app: not delivered in 3 days; the callback is no longer configured",
	})
	check.Equal(t, len(renamed.messages()), 0)
}

func TestANodeThatMayNotSendAMessageDoesNotTakeEveryTurn(t *testing.T) {
	s, wide, narrow := onPostgres(t), newSite(t, "app"), newSite(t, "app")
	narrow.section.Agents = []string{"host"}
	s.configure(wide.section)
	withNarrow := s.anotherNode(narrow.section)

	id := s.approved("deploy")
	withNarrow.sendDue()
	withNarrow.sendAfter(firstWait) // the node that set the wait is the first to see it end
	s.sendDue()
	check.Equal(t, wide.story(id), "approved")
}
