package slacktest_test

import (
	"strings"
	"testing"

	"github.com/slack-go/slack"

	"github.com/assent/assent/internal/chat/slack/slacktest"
)

func TestACardIsSeenAsItWasPosted(t *testing.T) {
	s := newScene(t)
	s.post(ops, card("rm -rf build"))
	m := s.AwaitMessage(t, ops, slacktest.HasButton("Approve"))
	equal(t, "content", m.Content, slacktest.Content{
		Text: "rm -rf build", Notification: "A request", Preformatted: []string{"rm -rf build"},
		Buttons: []slacktest.Button{{Label: "Approve", ActionID: "approve", BlockID: "choices", Value: "request-1"}},
	})
}

func TestTheBotPostsAndEditsOnlyWhereItIsAMember(t *testing.T) {
	s := newScene(t)
	s.AddChannel("CSECRET", slacktest.Private, slacktest.WithoutBot)
	wantError(t, s.tryPost("CSECRET", text("hi")), "channel_not_found")
	m := s.post(ops, text("hi"))

	s.RemoveBot(ops)
	wantError(t, s.tryPost(ops, text("hi")), "not_in_channel")
	wantError(t, s.update(m, text("bye")), "not_in_channel")
	s.InviteBot(ops)
	must(t, s.update(m, text("bye")))

	s.Archive(ops)
	wantError(t, s.tryPost(ops, text("hi")), "is_archived")
	wantError(t, s.update(m, text("bye")), "is_inactive")
}

func TestAUserIDOpensTheDMButCannotEditIt(t *testing.T) {
	s := newScene(t)
	m := s.post(ana, text("hi"))
	equal(t, "channel", m.Channel, s.DM(ana))
	wantError(t, s.update(slacktest.Message{Channel: ana, TS: m.TS}, text("bye")), "channel_not_found")
}

func TestAThreadIsNamedByItsParent(t *testing.T) {
	s := newScene(t)
	parent := s.post(ops, text("parent"))
	reply := s.post(ops, text("reply"), slack.MsgOptionTS(parent.TS))
	equal(t, "thread", reply.ThreadTS, parent.TS)

	wantError(t, s.tryPost(ops, text("hi"), slack.MsgOptionTS(reply.TS)), "invalid_thread_ts")
	s.wantViolation("name its parent")

	s.Delete(parent)
	equal(t, "thread of an orphan", s.post(ops, text("hi"), slack.MsgOptionTS(parent.TS)).ThreadTS, "")
	wantError(t, s.update(parent, text("bye")), "message_not_found")
}

func TestAnUpdateKeepsOldTextButNotOldBlocks(t *testing.T) {
	s := newScene(t)
	m := s.post(ops, card("ls"))

	must(t, s.update(m, slack.MsgOptionBlocks(preformatted("Approved"))))
	equal(t, "after blocks alone", s.Current(m).Content, slacktest.Content{Text: "Approved", Notification: "A request", Preformatted: []string{"Approved"}})

	wantError(t, s.update(m, slack.MsgOptionBlocks(slack.NewDividerBlock())), "block_mismatch")
	s.wantViolation("block_mismatch")
	wantError(t, s.update(m, text(strings.Repeat("x", 4001))), "msg_too_long")
	s.wantViolation("msg_too_long")

	must(t, s.update(m, text("Done")))
	now := s.Current(m)
	equal(t, "after text alone", now.Content, slacktest.Content{Text: "Done", Notification: "Done"})
	equal(t, "edits", now.Edits, 2)
	equal(t, "history", []string{now.History[0].Text, now.History[1].Text}, []string{"ls", "Approved"})

	wantError(t, s.update(s.Mention(ana, ops, "", "hi").Message, text("bye")), "cant_update_message")
}

func TestAnEphemeralReachesOneMember(t *testing.T) {
	s := newScene(t)
	ts, err := s.api.PostEphemeral(ops, ana, text("for you"))
	must(t, err)
	equal(t, "text", s.Ephemerals(ana)[0].Text, "for you")
	equal(t, "seen by others", len(s.Ephemerals(ben))+len(s.Messages(ops)), 0)
	wantError(t, s.update(slacktest.Message{Channel: ops, TS: ts}, text("bye")), "message_not_found")

	s.RemoveUser(ops, ben)
	for _, absent := range []string{ben, eve} {
		_, err = s.api.PostEphemeral(ops, absent, text("hi"))
		wantError(t, err, "user_not_in_channel")
	}
}

func TestBlocksAreCheckedAgainstBlockKit(t *testing.T) {
	section := func(value string) string {
		return `{"type":"section","text":{"type":"plain_text","text":"` + value + `"}}`
	}
	actions := func(buttons ...string) string {
		return `{"type":"actions","elements":[` + strings.Join(buttons, ",") + `]}`
	}
	button := func(more string) string {
		return `{"type":"button","text":{"type":"plain_text","text":"Go"},` + more + `}`
	}
	rich := func(part, runs string) string {
		return `{"type":"rich_text","elements":[{"type":"rich_text_` + part + `","elements":[` + runs + `]}]}`
	}
	s := newScene(t)
	s.post(ops, rawBlocks(section(strings.Repeat("x", 3000)), actions(button(`"value":"`+strings.Repeat("x", 2000)+`"`))))

	for want, blocks := range map[string][]string{
		"not 3002 [json-pointer:/blocks/0/text/text]": {section(strings.Repeat("😀", 1501))},
		"not 2001":                           {actions(button(`"value":"` + strings.Repeat("x", 2001) + `"`))},
		"0 to 50 items":                      strings.Fields(strings.Repeat(`{"type":"divider"} `, 51)),
		"invalid additional property: emoji": {`{"type":"section","text":{"type":"mrkdwn","text":"x","emoji":false}}`},
		"missing required field: text":       {`{"type":"header"}`},
		"must have text or fields":           {`{"type":"section"}`},
		`block_id "a" is used twice`:         {`{"type":"divider","block_id":"a"}`, `{"type":"divider","block_id":"a"}`},
		`action_id "a" is used twice`:        {actions(button(`"action_id":"a"`), button(`"action_id":"a"`))},
		`["primary" "danger"]`:               {actions(button(`"style":"default"`))},
		"1 to 25 items":                      {actions()},
		"not 0":                              {rich("section", `{"type":"text","text":""}`)},
		`["link" "text"]`:                    {rich("preformatted", `{"type":"user","user_id":"UANA"}`)},
		"msg_blocks_too_long":                {rich("preformatted", `{"type":"text","text":"`+strings.Repeat("&", 2201)+`"}`)},
	} {
		wantError(t, s.tryPost(ops, rawBlocks(blocks...)), "blocks")
		s.wantViolation(want)
	}
	equal(t, "messages", len(s.Messages(ops)), 1)
}

func TestAnEditBuiltFromSlacksCopyCanOverflow(t *testing.T) {
	s := newScene(t)
	long := slack.NewTextBlockObject(slack.MarkdownType, strings.Repeat("a && b ", 400), false, false)
	m := s.post(ops, slack.MsgOptionBlocks(slack.NewSectionBlock(long, nil, nil)))
	a := s.connect()
	s.ForgePress(ana, m, slacktest.Button{ActionID: "approve", BlockID: "choices"})
	press, _ := a.interaction()

	wantError(t, s.update(m, slack.MsgOptionBlocks(press.Message.Blocks.BlockSet...)), "invalid_blocks")
	s.wantViolation("not 6000")
}
