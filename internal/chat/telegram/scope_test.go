package telegram_test

import (
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	tt "github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
)

// call makes a request that only Ana's private chat is asked about.
func (s *scene) call(agent gatetest.Credential, project, session string) *approval.Request {
	in := gatetest.Shell("make")
	in.Project, in.Session = project, session
	return s.Submit(agent, in)
}

// stoppedAgent is a new agent of Ana's, with one stopped session.
func (s *scene) stoppedAgent(name, project, session string) gatetest.Credential {
	s.t.Helper()
	agent := s.Token(approval.Token{Agent: name, Owner: "Ana"})
	_, err := s.Gate.Decide(s.ctx, gate.Ballot{RequestID: s.call(agent, project, session).ID, Decision: api.Deny, Stop: true, Who: s.Ana.Who()})
	s.Must(err)
	return agent
}

func (s *scene) expectStoppedAgents(want string) {
	s.t.Helper()
	var agents []string
	for _, stop := range s.directory().Stops {
		agents = append(agents, stop.Agent)
	}
	if got := strings.Join(agents, " "); got != want {
		s.t.Errorf("stopped agents: %q, want %q", got, want)
	}
}

func (s *scene) expectNoMention(m tt.Message, words ...string) {
	s.t.Helper()
	for _, word := range words {
		if strings.Contains(m.Text, word) {
			s.t.Errorf("%q is in %q", word, m.Text)
		}
	}
}

func TestALimitedChatNeitherSeesNorResumesAnotherProjectsSession(t *testing.T) {
	s := running(t)
	s.Bind(groupID, "shop")
	s.stoppedAgent("clerk", "payroll", "salaries")
	s.Clock.Advance(thinking)
	s.stoppedAgent("drifter", "", "nowhere")
	s.stoppedAgent("seller", "shop", "salaries")

	s.expectNoMention(s.command(s.group, s.ana, "/status", "seller"), "clerk", "drifter", "nowhere")
	for _, name := range []string{"nowhere", "salaries of clerk", "never stopped"} {
		s.command(s.group, s.ana, "/resume "+name, "No session of that name")
	}
	s.command(s.group, s.ana, "/resume salaries", "may ask again")
	s.command(s.group, s.ana, "/resume salaries", "No session of that name")
	s.expectStoppedAgents("clerk drifter")
}

func TestABriefOrUnboundChatResumesNoSession(t *testing.T) {
	s := running(t)
	s.stoppedAgent("clerk", "payroll", "salaries")
	_, err := s.Keeper.AddChat(s.ctx, directory.Operator(), approval.Chat{Place: telegram.Place(groupID, 0), Brief: true})
	s.Must(err)
	s.command(s.group, s.ana, "/resume salaries", "is brief")
	s.command(s.tg.NewGroup(otherID, "Other"), s.ana, "/resume salaries", "not bound")
	s.expectStoppedAgents("clerk")
}

func TestALimitedOrBriefChatEndsOnlyItsSendersOwnPause(t *testing.T) {
	for name, projects := range map[string][]string{"limited": {"shop"}, "brief": nil} {
		t.Run(name, func(t *testing.T) {
			s := running(t)
			_, err := s.Keeper.AddChat(s.ctx, directory.Operator(), approval.Chat{Place: telegram.Place(groupID, 0), Projects: projects, Brief: name == "brief"})
			s.Must(err)
			s.command(s.group, s.ana, "/pause", "was paused")
			s.command(s.group, s.ben, "/resume", "assent resume")
			if !s.directory().Pause.On() {
				t.Error("the pause has ended")
			}
			s.command(s.group, s.ana, "/resume", "is running")
		})
	}
}

func TestOneOfTwoSessionsOfOneNameIsResumed(t *testing.T) {
	s := running(t)
	first := s.stoppedAgent("first", "shop", "main")
	s.Clock.Advance(thinking)
	second := s.stoppedAgent("second", "shop", "main")

	s.command(s.group, s.ana, "/resume main", "/resume main of first")
	s.expectStoppedAgents("first second")
	s.command(s.group, s.ana, "/status", "/resume main of second")
	s.command(s.group, s.ana, "/resume main of second", "may ask again")
	s.expectStatus(s.call(second, "shop", "main"), api.StatusPending)
	s.expectStatus(s.call(first, "shop", "main"), api.StatusDenied)
	s.command(s.group, s.ana, "/resume main", "may ask again")
	s.expectStoppedAgents("")
}

func TestTheCommandThatStatusShowsResumesThatSessionWhateverItsName(t *testing.T) {
	s := running(t)
	s.stoppedAgent("first", "", "main")
	for _, name := range []string{"main of first", strings.Repeat("long ", 50), " odd\u202e"} {
		s.Clock.Advance(thinking)
		s.stoppedAgent("second", "", name)
		status := s.command(s.group, s.ana, "/status", "second").Text
		s.command(s.group, s.ana, status[strings.LastIndex(status, "/resume"):], "may ask again")
		s.expectStoppedAgents("first")
	}
}
