//go:build unix

package turn_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/chat/turn"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
)

const sayingSession = `echo "$ASSENT_SESSION_NEW $ASSENT_SESSION"`

func TestTheMessageReachesOnlyStandardInput(t *testing.T) {
	s := onSQLite(t)
	s.config.Command = []string{"cat"}
	const message = "$(touch made) `touch made`; --help\n'two' \"lines\""
	s.expect(s.start().ask(ana, message), message, "")
	if made, _ := os.ReadDir(s.config.Dir); len(made) > 0 || strings.Contains(s.Logged(), "touch") {
		t.Errorf("the message made %v, and the log is %s", made, s.Logged())
	}
}

func TestTheAgentGetsItsOwnTokenAndLittleElse(t *testing.T) {
	for name, value := range map[string]string{"ASSENT_TELEGRAM_TOKEN": "bot", "ASSENT_HOME": "home", "OTHER": "other", "NAMED": "named", "ASSENT_TOKEN": "wider"} {
		t.Setenv(name, value)
	}
	s := onSQLite(t)
	s.config.Env = []string{"NAMED", "ASSENT_TOKEN"}
	s.start()
	s.expect(s.ask(ana, `echo "$ASSENT_TELEGRAM_TOKEN$ASSENT_HOME$OTHER$NAMED $ASSENT_URL $ASSENT_TOKEN"`), "named http://127.0.0.1:1 "+redact.Mask, "")
	reply := s.ask(ana, `test "$(cat "$ASSENT_TOKEN_FILE")" = "$ASSENT_TOKEN" && ls -l "$ASSENT_TOKEN_FILE" && echo "$ASSENT_TOKEN_FILE" > where`).Reply
	where, err := os.ReadFile(filepath.Join(s.config.Dir, "where"))
	s.Must(err)
	if _, err := os.Stat(strings.TrimSpace(string(where))); !strings.HasPrefix(reply, "-rw-------") || !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the token's file was %q, and is now %v", reply, err)
	}
}

func TestEachEndingOfACommandIsToldAsItIs(t *testing.T) {
	s := onSQLite(t).start()
	s.expect(s.ask(ana, "true"), "", "without a reply")
	s.expect(s.ask(ana, "echo progress >&2; echo fine"), "fine", "")
	s.expect(s.ask(ana, "echo half; echo not logged in >&2; exit 3"), "half\n\nnot logged in", "exit status 3")
	s.expect(s.ask(ana, `printf 'a\377\000b'`), "a\uFFFD\x00b", "")
	s.expect(s.ask(ana, "echo 'Authorization: Bearer abcdef0123456789abcdef'"), "Authorization: Bearer "+redact.Mask, "")
	s.expect(s.ask(ana, "sleep 600 & echo left one behind"), "left one behind", "")
	if flood := s.ask(ana, "yes | head -c 5000000"); len(flood.Reply) > 64<<10 || !strings.Contains(flood.Remark, "too long") {
		t.Errorf("%d bytes, and the remark %q", len(flood.Reply), flood.Remark)
	}
	s.Must(os.Remove(s.config.Dir))
	s.expect(s.ask(ana, "true"), "", "could not be started")
}

func TestACommandThatCannotRunIsRefusedAtTheStart(t *testing.T) {
	s := onSQLite(t)
	for want, config := range map[string]turn.Config{
		"chat.command": {Command: []string{"no-such-agent"}},
		"chat.dir":     {Command: []string{"cat"}, Dir: filepath.Join(t.TempDir(), "missing")},
	} {
		if _, err := turn.New(config, s.Gate, s.Store, s.Log); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a word of %s", err, want)
		}
	}
}

func TestSessionsAreEachPersonsOwn(t *testing.T) {
	onBoth(t, func(t *testing.T, s *scene) {
		first, isNew := strings.CutPrefix(s.ask(ana, sayingSession).Reply, "1 ")
		if !isNew || uuid.Validate(first) != nil {
			t.Fatalf("the first session is %q", first)
		}
		s.expect(s.ask(ana, sayingSession), "0 "+first, "")
		s.Must(s.agent.NewSession(s.ctx, store.Guard{}, ana))
		s.Must(s.agent.NewSession(s.ctx, store.Guard{}, ana))
		for _, c := range []store.Conversation{ben, ana} {
			if reply := s.ask(c, sayingSession).Reply; reply[0] != '1' || strings.Contains(reply, first) {
				t.Errorf("%v got the session %q", c, reply)
			}
		}
		sessions, err := s.agent.Sessions(s.ctx, ana)
		if err != nil || len(sessions) != 2 || sessions[1].Name != first {
			t.Fatalf("Ana's sessions are %+v, %v", sessions, err)
		}
		if err := s.agent.Switch(s.ctx, store.Guard{}, ben, sessions[1].ID); approval.CodeOf(err) != api.CodeNotYours {
			t.Errorf("Ben's switch to Ana's session gave %v", err)
		}
		s.Must(s.agent.Switch(s.ctx, store.Guard{}, ana, sessions[1].ID))
		s.expect(s.ask(ana, sayingSession), "0 "+first, "")
	})
}

func TestASessionWhoseFirstTurnFailedStartsAgainUnderAnotherName(t *testing.T) {
	s := onSQLite(t).start()
	failed, second := s.ask(ana, sayingSession+"; false").Reply, s.ask(ana, sayingSession).Reply
	if failed == second || second[0] != '1' {
		t.Fatalf("%q, then %q", failed, second)
	}
	s.ask(ana, "false")
	s.expect(s.ask(ana, sayingSession), "0"+second[1:], "")
}

func TestTurnsQueueByConversationAndAreLimited(t *testing.T) {
	s := onSQLite(t)
	s.config.MaxTurns = 2
	anas, bens := s.start().hold(ana), s.hold(ben)
	private := store.Conversation{Chat: telegram.Place(gatetest.AnaID, 0), Speaker: telegram.Account(gatetest.AnaID)}
	s.say(private, "cat order")
	for i := range turn.MaxQueued {
		if ahead, err := s.take(ana, "echo "+strings.Repeat("x", i+1)); err != nil || ahead != i+1 {
			t.Fatalf("%d ahead, %v", ahead, err)
		}
	}
	if _, err := s.take(ana, "true"); approval.CodeOf(err) != api.CodeTooMany {
		t.Errorf("one too many gave %v", err)
	}
	s.Must(os.WriteFile(filepath.Join(s.config.Dir, "order"), []byte("after Ben's"), 0o600))
	bens.finish("after Ben's")
	s.expect(s.answer(), "after Ben's", "")
	s.expect(s.answer(), "after Ben's", "")
	if activity, err := s.agent.Activity(s.ctx, ana.Speaker, approval.Reach{Place: ana.Chat}); err != nil || activity != (turn.Activity{Running: true, Queued: turn.MaxQueued}) {
		t.Errorf("Ana has %+v, %v", activity, err)
	}
	anas.finish("first")
	s.expect(s.answer(), "first", "")
	for i := range turn.MaxQueued {
		s.expect(s.answer(), strings.Repeat("x", i+1), "")
	}
}

func TestStopEndsOnlyItsOwnConversation(t *testing.T) {
	onBoth(t, func(t *testing.T, s *scene) {
		anas, bens := s.hold(ana), s.hold(ben)
		hers, his, proposal := anas.park(), bens.park(), anas.propose("Kept")
		if hers.Initiator != "Ana" || his.Initiator != "Ben" || hers.Chat != ana.Chat || hers.Project != "shop" || bens.token.Sees(hers) {
			t.Errorf("the requests are %+v and %+v", hers, his)
		}
		s.say(ana, "echo dropped")
		if found, err := s.agent.Stop(s.ctx, store.Guard{}, ana.Speaker, approval.Reach{Place: ana.Chat}, s.written); err != nil || found != (turn.Activity{Running: true, Queued: 1}) {
			t.Fatalf("it found %+v, %v", found, err)
		}
		s.expect(s.answer(), "", "Stopped")
		anas.expectOver()
		s.awaitCard(proposal)
		if s.Request(hers.ID).Status != api.StatusCancelled || !s.Request(his.ID).Pending() {
			t.Errorf("hers is %s, and his %s", s.Request(hers.ID).Status, s.Request(his.ID).Status)
		}
		s.expect(s.ask(ana, "echo next"), "next", "")
		bens.finish("undisturbed")
		s.expect(s.answer(), "undisturbed", "")
		bens.expectOver()
	})
}

func TestATurnEndsAtItsTimeout(t *testing.T) {
	s := onSQLite(t)
	s.config.Timeout = time.Minute
	turn := s.start().hold(ana)
	s.Clock.Advance(time.Minute)
	s.expect(s.answer(), "", "after 1m0s")
	turn.expectOver()
}

func TestARestartReportsTheRunningTurnOnceAndRunsTheQueuedOne(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *scene) {
		turn := s.hold(ana)
		proposal := turn.propose("Survives")
		s.say(ana, "echo queued")
		s.restart()
		turn.expectOver()
		s.expect(s.answer(), "", "not run again")
		s.expect(s.answer(), "queued", "")
		s.awaitCard(proposal)
		s.restart()
		s.expect(s.ask(ana, "echo last"), "last", "")
	})
}

func TestAnotherNodeReportsATurnWhoseLeaseIsGone(t *testing.T) {
	s := newScene(t, gatetest.New(t, storetest.Postgres(t), gateConfig())).start()
	turn, other := s.hold(ana), *s
	other.World = s.AnotherNode()
	other.start()
	s.Clock.Advance(time.Minute)
	s.Must(other.Node.Renew(s.ctx))
	s.expect(s.answer(), "", "not run again")
	s.Must(s.Node.Renew(s.ctx))
	turn.expectOver()
	other.expect(other.ask(ana, "echo on the other"), "on the other", "")
}

func TestProposalsFollowTheReplyAndTheirEndingsAreToldOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, s *scene) {
		turn := s.hold(ana)
		parked, confirmed, denied, open := turn.park(), turn.propose("One"), turn.propose("Two"), turn.propose("Three")
		turn.finish("proposed")
		if s.cards(parked) != 1 || s.cards(confirmed) != 0 {
			t.Errorf("before the reply, %d parked and %d staged cards", s.cards(parked), s.cards(confirmed))
		}
		s.expect(s.answer(), "proposed", "")
		s.awaitCard(confirmed)
		s.Decide(s.Ana, confirmed.ID, api.ApproveOnce)
		s.Decide(s.Ana, denied.ID, api.Deny)

		const echo = `printf %s "$input"`
		s.expect(s.ask(ben, echo), echo, "")
		s.ask(ana, "false")
		input := s.ask(ana, echo).Reply
		if !strings.HasPrefix(input, "<assent-notice>\n") || !strings.HasSuffix(input, "</assent-notice>\n\n"+echo) ||
			!strings.Contains(input, "Created SHOP-1") || !strings.Contains(input, `"status":"denied"`) || strings.Contains(input, open.ID) {
			t.Errorf("the next turn got:\n%s", input)
		}
		s.expect(s.ask(ana, echo), echo, "")
	})
}

func TestATurnIsCheckedAgainWhenItStarts(t *testing.T) {
	for name, change := range map[string]func(*scene) error{
		"not bound":    func(s *scene) error { return s.Keeper.RemoveChat(s.ctx, directory.Operator(), ana.Chat) },
		"not enrolled": func(s *scene) error { return s.Keeper.RemovePerson(s.ctx, directory.Operator(), "Ana") },
		"brief": func(s *scene) error {
			_, err := s.Keeper.AddChat(s.ctx, directory.Operator(), approval.Chat{Place: ana.Chat, Brief: true})
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := onSQLite(t).start()
			turn := s.hold(ana)
			s.say(ana, "echo ran")
			s.Must(change(s))
			if name == "not bound" {
				s.expect(s.answer(), "", "")
			} else {
				s.expect(s.answer(), "", "was stopped")
			}
			turn.expectOver()
			s.expect(s.answer(), "", name)
			if _, err := s.take(ana, "echo ran"); err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("a new message gave %v", err)
			}
		})
	}
}

func TestAReplyWaitsOutAFaultOfTheStore(t *testing.T) {
	s := onSQLite(t).start()
	turn := s.hold(ana)
	var struck atomic.Bool
	s.SetFault(func(statement string, _ bool) error {
		if strings.HasPrefix(statement, "UPDATE chat_turns") && !struck.Swap(true) {
			return errors.New("disk full")
		}
		return nil
	})
	turn.finish("kept")
	s.Must(s.Clock.AwaitTimer(s.ctx, s.Clock.Now().Add(time.Second)))
	s.Clock.Advance(time.Second)
	s.expect(s.answer(), "kept", "")
}

func TestATurnWhoseTokenIsGoneIsStopped(t *testing.T) {
	s := onSQLite(t).start()
	gone, other := s.hold(ana), s.hold(ben)
	s.Must(s.Store.Write(s.ctx, func(tx *store.Tx) error { return tx.DeleteToken(gone.token.ID) }))
	s.Enrol("Cai", 333) // anything on record has the scheduler look
	gone.expectOver()
	s.expect(s.answer(), "", "was stopped")
	other.finish("untouched")
	s.expect(s.answer(), "untouched", "")
}
