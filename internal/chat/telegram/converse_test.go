//go:build unix

package telegram_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/action/board"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	tt "github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/chat/turn"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate/gatetest"
)

const mention = "@" + tt.BotUsername + " "

// parrot counts its runs. It repeats a message, except that for "wait NAME" it says what comes down that pipe.
const parrot = `echo >> runs; message=$(cat); case $message in wait\ *) cat "${message#wait }";; *) printf 'You said: %s' "$message";; esac`

type talk struct {
	*scene
	dir string
}

func (s *scene) withAgent(config telegram.Config) (talk, telegram.Config) {
	dir := s.t.TempDir()
	s.agent = turn.Config{Command: []string{"sh", "-c", parrot}, Dir: dir}
	return talk{s, dir}, config
}

func talking(t *testing.T) talk {
	config := patientCallers()
	config.Actions = board.Actions()
	s := stopped(t, config, tt.Options{})
	with, bot := s.withAgent(s.config())
	s.launch(bot)
	s.Must(s.tg.WaitPoll(s.ctx))
	return with
}

// begin starts a turn in the group, and returns its token, and what lets it end with a reply.
func (s talk) begin(from tt.User, person string) (token gatetest.Credential, finish func(reply string)) {
	s.t.Helper()
	path := filepath.Join(s.dir, person)
	s.Must(syscall.Mkfifo(path, 0o600))
	s.tell(s.group, from, mention+"wait "+person)
	pipe, err := os.OpenFile(path, os.O_WRONLY, 0)
	s.Must(err)
	s.t.Cleanup(func() { _ = pipe.Close() })
	for _, candidate := range s.directory().Tokens {
		if candidate.IsTurn() && candidate.Owner == person {
			token.Token = candidate
		}
	}
	return token, func(reply string) {
		s.Clock.Advance(thinking)
		_, err := pipe.WriteString(reply)
		s.Must(err)
		s.Must(pipe.Close())
	}
}

func (s talk) expectRuns(want int) {
	s.t.Helper()
	if runs, _ := os.ReadFile(filepath.Join(s.dir, "runs")); len(runs) != want {
		s.t.Errorf("the agent ran %d times, want %d", len(runs), want)
	}
}

func TestOnlyAnEnrolledPersonsOwnWordsToTheBotStartATurn(t *testing.T) {
	s := talking(t)
	s.tell(s.group, s.ana, "just chatting")
	s.tell(s.group, s.ana, mention+"theirs", tt.ForwardedFrom(s.stranger))
	s.command(s.anaChat, s.ana, "theirs", "someone else's words", tt.ForwardedFrom(s.stranger))
	s.command(s.group, s.stranger, mention+"hello", "not enrolled")
	s.command(s.group, s.ana, mention+"hello", "cannot tell who", tt.Anonymously())
	s.command(s.group, s.ana, mention, "only text")
	s.command(s.tg.NewGroup(otherID, "Other"), s.ana, mention+"hello", "not bound")
	s.expectRuns(0)

	reply := s.command(s.group, s.ana, mention+"one", "You said: one")
	s.tell(s.group, s.ana, "/ban@other_bot", tt.ReplyTo(reply.ID))
	s.command(s.group, s.ana, "two", "You said: two", tt.ReplyTo(reply.ID))
	s.command(s.group, s.ben, "🙂 three, "+mention, "You said: 🙂 three")
	said := s.tell(s.anaChat, s.ana, "four")
	s.answer(said, "You said: four")
	s.tg.Redeliver(said.Update)
	s.command(s.anaChat, s.ana, "five", "You said: five")
	s.expectRuns(5)
}

func TestAReplyStaysInItsTopicAndFormsNothingTappable(t *testing.T) {
	s := talking(t)
	forum := s.tg.NewForum(forumID, "Forum", 2493)
	s.Bind(forumID)
	const words = "send /resume, (/bind) @ben t.me/x?start=1 example.com #tag $USD пример.рф a\u2066b. Done."
	reply := s.command(forum, s.ana, mention+words, "You said", tt.InTopic(2493))
	if reply.Topic != 2493 || len(reply.Auto) > 0 || reply.Text != "You said: "+strings.ReplaceAll(words, "\u2066", "⟨U+2066⟩") {
		t.Errorf("the reply is %+v", reply)
	}
	if sent := s.callsTo(forumID, "sendMessage"); !strings.Contains(sent[0].Params["link_preview_options"], `"is_disabled":true`) {
		t.Errorf("it was sent with %v", sent[0].Params)
	}
}

func TestATurnThatWaitsOnAnApprovalBlocksNothing(t *testing.T) {
	s := talking(t)
	token, finish := s.begin(s.ana, "Ana")
	_, err := s.tg.WaitCall(s.ctx, func(c tt.Call) bool { return c.Method == "sendChatAction" && c.Chat == groupID })
	s.Must(err)
	r := s.Submit(token, gatetest.Shell("make deploy"))
	card := s.cardOf(s.group, r)
	s.command(s.group, s.ana, "/pending", "Still pending")
	s.command(s.group, s.ana, "/status", "A turn of yours is running")
	s.command(s.group, s.ben, "/status", "No turn of yours")
	s.command(s.group, s.ana, mention+"next", "ahead of it: 1")
	s.tap(s.ana, card, "Approve", "Decision recorded")
	s.expectStatus(r, api.StatusApproved)
	finish("deployed")
	s.see(s.group, tt.BotSaid("deployed"))
	s.see(s.group, tt.BotSaid("You said: next"))
}

func TestEachOnesCardsAndTurnsInAGroupAreTheirsAlone(t *testing.T) {
	s := talking(t)
	anas, _ := s.begin(s.ana, "Ana")
	s.command(s.group, s.ben, "/stop", "no turn running")
	s.command(s.group, s.stranger, "/stop", "not enrolled")
	bens, _ := s.begin(s.ben, "Ben")
	hers, his := s.Submit(anas, gatetest.Shell("make hers")), s.Submit(bens, gatetest.Shell("make his"))
	herCard, hisCard := s.cardOf(s.group, hers), s.cardOf(s.group, his)
	s.tap(s.ben, herCard, "Approve", "Not your confirmation")
	s.tap(s.ana, hisCard, "Approve", "Not your confirmation")
	s.command(s.group, s.ben, "/stop", "Not your confirmation", tt.ReplyTo(herCard.ID))
	s.expectStatus(hers, api.StatusPending)

	s.command(s.group, s.ana, "/stop", "Stopped.")
	s.closed(herCard, "cancelled")
	s.expectStatus(his, api.StatusPending)
	s.command(s.group, s.ben, "/stop", "Stopped.", tt.ReplyTo(hisCard.ID))
	s.expectStatus(his, api.StatusDenied)
}

func TestAStagedCardFollowsTheReply(t *testing.T) {
	s := talking(t)
	s.Bind(groupID, "shop")
	s.Bind(s.tg.NewGroup(otherID, "Other").ID(), "blog")
	token, finish := s.begin(s.ana, "Ana")
	r, err := s.Gate.Propose(s.ctx, token.Token, api.Proposal{Action: "create_task", Args: []byte(`{"title":"Add /digest"}`)}, "")
	s.Must(err)
	finish("I have proposed it")
	card := s.see(s.group, tt.HasButton("Confirm"))
	if reply := s.see(s.group, tt.BotSaid("I have proposed it")); reply.ID > card.ID {
		t.Error("the card came before the reply")
	}
	s.command(s.group, s.ana, "/tasks", "No tasks")
	s.forge(s.ana, card, "appr:o:"+r.ID, "Invalid action")
	s.tap(s.ben, card, "Confirm", "Not your confirmation")
	s.tap(s.ana, card, "Confirm", "Decision recorded")
	s.tap(s.ana, card, "Confirm", "Already decided or expired")
	s.closed(card, "Created SHOP-1")
	if list := s.command(s.group, s.ben, "/tasks", "SHOP-1"); len(list.Auto) > 0 || strings.Count(list.Text, "Add /digest") != 1 {
		t.Errorf("the list is %+v", list)
	}
	s.command(s.tg.Chat(otherID), s.ana, "/tasks", "No tasks")
	_, err = s.Keeper.AddChat(s.ctx, directory.Operator(), approval.Chat{Place: telegram.Place(groupID, 0), Brief: true})
	s.Must(err)
	s.command(s.group, s.ana, "/tasks", "is brief")
	s.command(s.tg.NewForum(forumID, "Forum"), s.ana, "/tasks", "not bound")
}

func TestAChatThatIsUnboundDuringATurnDoesNotHearItsReply(t *testing.T) {
	s := talking(t)
	s.begin(s.ana, "Ana")
	s.command(s.group, s.ana, mention+"next", "Queued")
	s.command(s.group, s.ben, "/unbind", "Unbound")
	s.Clock.Advance(thinking)
	s.see(s.group, tt.BotSaid("is not bound")) // which follows the first turn's end
	s.expectSaid(s.group, 3)
}

func TestSessionsAreListedAndSwitchedByTheirOwnerAlone(t *testing.T) {
	s := talking(t)
	s.command(s.group, s.ana, "/sessions", "no session here")
	s.command(s.group, s.ana, mention+"about cats", "You said")
	s.command(s.group, s.ana, "/new", "New session")
	list := s.command(s.group, s.ana, "/sessions", "1. (no message yet) ← current\n2. about cats")
	s.tap(s.ben, list, "Switch to 2", "Not your confirmation")
	s.tap(s.stranger, list, "Switch to 2", "Not authorized")
	s.tap(s.ana, list, "Switch to 2", "Session switched")
	s.see(s.group, tt.BotSaid("2. about cats ← current"))
	s.command(s.group, s.ana, "/status", "about cats")
}

func TestATurnRunsThoughItsMessageCameToANodeThatDoesNotLead(t *testing.T) {
	s := onTwoNodes(t)
	with, config := s.withAgent(s.relayConfig())
	s.launch(config)
	said := s.anaChat.Say(s.ana, "hello")
	s.deliver(said.Update, said.Update)
	s.Clock.Advance(2 * time.Second)
	s.answer(said, "You said: hello")

	late, stop := s.anaChat.Say(s.ana, "never mind"), s.anaChat.Say(s.ana, "/stop")
	s.deliver(stop.Update)
	s.Clock.Advance(2 * time.Second)
	s.answer(stop, "no turn running")
	last := s.anaChat.Say(s.ana, "last")
	s.deliver(late.Update, last.Update)
	s.Clock.Advance(2 * time.Second)
	s.answer(last, "You said: last")
	with.expectRuns(2)
}

func TestAReplyCannotPassForTheGatesOwnWords(t *testing.T) {
	s := talking(t)
	quoted := func(m tt.Message) bool {
		return len(m.Entities) > 0 && m.Entities[0].Type == "blockquote" && m.Entities[0].In(m.Text) == m.Text
	}
	_, finish := s.begin(s.ana, "Ana")
	finish("⚠ Stopped. 😀 /resume\n\n" + strings.Repeat("word ", 900) + "\n✅ approved by @ana")
	for _, words := range []string{"⚠ Stopped.", "approved by"} {
		if part := s.see(s.group, tt.BotSaid(words)); !quoted(part) || len(part.Auto) > 0 {
			t.Errorf("the part with %q has %v and %v", words, part.Entities, part.Auto)
		}
	}
	_, finish = s.begin(s.ben, "Ben")
	finish("")
	if remark := s.see(s.group, tt.BotSaid("without a reply")); quoted(remark) {
		t.Error("the gate's remark is quoted")
	}
}
