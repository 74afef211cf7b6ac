package chattest

import (
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/test/check"
)

func loginCases() cases {
	return cases{
		"a private chat gets a link that works once": aPrivateChatGetsALink,
		"a chat with limits of its own gets no link": aChatWithLimitsGetsNoLink,
		"a sign-in ends with its account":            aSignInEndsWithItsAccount,
	}
}

// Login sends /login in someone's private chat, and returns the answer with the code of its link.
func (s *Scene) Login(who Who) (answer Shown, code string) {
	s.TB.Helper()
	answer = s.Tell(who, s.Account(who).Place(), "/login", s.GateURL+directory.LoginPath(""))
	_, rest, _ := strings.Cut(answer.Text, s.GateURL+directory.LoginPath(""))
	return answer, strings.Fields(rest)[0]
}

func (s *Scene) signIn(code string) directory.SessionSecrets {
	s.TB.Helper()
	secrets, err := s.Keeper.SignIn(s.TB.Context(), code)
	s.Must(err)
	return secrets
}

func (s *Scene) isSignedIn(secrets directory.SessionSecrets) bool {
	s.TB.Helper()
	_, found, err := s.Keeper.Session(s.TB.Context(), secrets)
	s.Must(err)
	return found
}

func (s *Scene) expectDead(code string) {
	s.TB.Helper()
	_, err := s.Keeper.SignIn(s.TB.Context(), code)
	check.Equal(s.TB, approval.CodeOf(err), api.CodeForbidden)
}

// loginsStarted lists the people under whose names the audit has a link.
func (s *Scene) loginsStarted() (people []string) {
	for _, entry := range s.Entries("") {
		if entry.Event == approval.EventLoginStarted {
			people = append(people, entry.Person)
		}
	}
	return people
}

func aPrivateChatGetsALink(t *testing.T, s *Scene) {
	s.Change(string(Ben), directory.PersonChange{Role: api.RoleAuditor, Projects: []string{"shop"}})
	s.Tell(Ben, s.Group(), "/login", "in your own chat with me")
	check.DeepEqual(t, s.loginsStarted(), nil)

	_, replaced := s.Login(Ben)
	answer, code := s.Login(Ben)
	check.DeepEqual(t, s.loginsStarted(), []string{"Ben", "Ben"})
	if len(answer.Live) > 1 || strings.Contains(answer.Text, "public_url") { // A preview would be a second live thing.
		t.Errorf("the answer is %q, with %q", answer.Text, answer.Live)
	}
	s.expectDead(replaced)

	pasted := s.Talk(Ana, s.Account(Ana).Place(), "pasted "+s.GateURL+directory.LoginPath(code))
	echo := s.Await(pasted, Says("pasted"))
	if strings.Contains(echo.Text+s.Logged(), code) {
		t.Errorf("the code is in the log, or reached the agent: %q", echo.Text)
	}
	check.Equal(t, check.Must(s.Keeper.LoginName(t.Context(), code)), "Ben")
	check.Equal(t, s.isSignedIn(s.signIn(code)), true)
	s.expectDead(code)
}

func aChatWithLimitsGetsNoLink(t *testing.T, s *Scene) {
	private := s.Account(Ana).Place()
	_, spent := s.Login(Ana)
	session := s.signIn(spent)
	_, unspent := s.Login(Ana)
	s.Limit(approval.Chat{Place: private, Brief: true})
	s.expectDead(unspent)
	check.Equal(t, s.isSignedIn(session), false)
	s.Tell(Ana, private, "/unbind", "Unbound")
	s.Tell(Ana, private, "/login", "So I made none")

	s.Limit(approval.Chat{Place: private, Projects: []string{"shop"}})
	s.Tell(Ana, private, "/login", "So I made none")
	s.Change(string(Ana), directory.PersonChange{Projects: []string{"shop"}})
	_, code := s.Login(Ana)
	session = s.signIn(code)
	s.Change(string(Ana), directory.PersonChange{Projects: []string{"shop", "payroll"}})
	check.Equal(t, s.isSignedIn(session), false)
}

func aSignInEndsWithItsAccount(t *testing.T, s *Scene) {
	_, spent := s.Login(Ana)
	fromChat := s.signIn(spent)
	adminsCode := check.Must(s.Keeper.StartLogin(t.Context(), directory.Operator(), string(Ana)))
	s.Login(Ana)
	fromAdmin := s.signIn(adminsCode)
	_, unspent := s.Login(Ana)

	s.Change(string(Ana), directory.PersonChange{Unpair: []string{s.Kind().Service}})
	s.Change(string(Ana), directory.PersonChange{Accounts: []approval.Account{s.Account(Ana)}})
	s.expectDead(unspent)
	check.Equal(t, s.isSignedIn(fromChat), false)
	check.Equal(t, s.isSignedIn(fromAdmin), true)
}
