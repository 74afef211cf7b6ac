package telegram_test

import (
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/chat/telegram"
	tt "github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
)

func TestAnOldCommandUndoesNothingThatCameAfterIt(t *testing.T) {
	for delay, want := range map[time.Duration]string{time.Second: "older than what it would undo", 3 * time.Hour: "over 5 minutes old"} {
		t.Run(delay.String(), func(t *testing.T) {
			s := stopped(t, patientCallers(), tt.Options{NoRateLimits: true})
			group := telegram.Place(groupID, 0)
			old := []tt.Said{s.anaChat.Say(s.ana, "/resume"), s.tg.Private(s.ben).Say(s.ben, "/resume night"), s.group.Say(s.ana, "/bind")}
			s.Clock.Advance(delay)
			s.Restart()
			_, err := s.Gate.Decide(s.ctx, gate.Ballot{RequestID: s.inSession("night", "ls").ID, Decision: api.Deny, Stop: true, Who: s.Ana.Who()})
			s.Must(err)
			_, err = s.Keeper.SetPaused(s.ctx, s.Ana.Who(), true)
			s.Must(err)
			s.Must(s.Keeper.RemoveChat(s.ctx, directory.Operator(), group))
			s.start()
			for _, said := range old {
				s.answer(said, want)
			}
			if dir := s.directory(); !dir.Pause.On() || len(dir.Stops) != 1 || dir.Binding(group).Bound {
				t.Errorf("pause: %+v; stops: %+v; chat: %+v", dir.Pause, dir.Stops, dir.Binding(group))
			}
			s.command(s.group, s.ana, "/bind", "is bound")
			s.command(s.group, s.ana, "/resume", "is running")
			s.command(s.group, s.ana, "/resume night", "may ask again")
		})
	}
}

func TestCommandsThatWaitedTogetherKeepTheirOrder(t *testing.T) {
	s := stopped(t, patientCallers(), tt.Options{})
	s.anaChat.Say(s.ana, "/pause")
	s.group.Say(s.ana, "/unbind")
	resume, bind := s.anaChat.Say(s.ana, "/resume"), s.group.Say(s.ana, "/bind")
	s.Clock.Advance(thinking)
	s.start()
	s.answer(resume, "is running")
	s.answer(bind, "is bound")
}

func TestAForumsBindThatArrivesAfterATopicsUnbindLeavesItUnbound(t *testing.T) {
	s := relayed(t)
	forum := s.tg.NewForum(forumID, "Forum", 7)
	bind, unbind := forum.Say(s.ana, "/bind"), forum.Say(s.ana, "/unbind", tt.InTopic(7))
	s.deliver(unbind.Update)
	s.settle()
	s.deliver(bind.Update)
	s.answer(bind, "Send it again")
	if s.directory().Binding(telegram.Place(forumID, 7)).Bound {
		t.Error("the topic is bound")
	}
}
