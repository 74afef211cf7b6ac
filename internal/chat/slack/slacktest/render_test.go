package slacktest_test

import (
	"strings"
	"testing"

	"github.com/slack-go/slack"
)

const risky = "`x` <https://evil.example|docs> <!here> @ana :tada: https://bare.example"

func TestWhatSlackMakesOfText(t *testing.T) {
	mrkdwn := func(value string, verbatim bool) slack.MsgOption {
		return slack.MsgOptionBlocks(slack.NewSectionBlock(slack.NewTextBlockObject(slack.MarkdownType, value, false, verbatim), nil, nil))
	}
	const read = "x docs @here @ana :tada: https://bare.example"
	const bothLinks = "https://evil.example https://bare.example"
	for _, c := range []struct {
		name                         string
		options                      []slack.MsgOption
		text, links, mentions, emoji string
	}{
		{"top-level text", []slack.MsgOption{text(risky)}, read, bothLinks, "here", "tada"},
		{"parse none", []slack.MsgOption{text(risky), slack.MsgOptionParse(false)}, read, "https://evil.example", "here", "tada"},
		{"parse full", []slack.MsgOption{text(risky), slack.MsgOptionParse(true)}, risky, bothLinks, ana, "tada"},
		{"link_names", []slack.MsgOption{text("@channel me@ana"), slack.MsgOptionLinkNames(true)}, "@channel me@ana", "", "channel", ""},
		{"no mrkdwn", []slack.MsgOption{text("*a* <@UANA>"), slack.MsgOptionDisableMarkdown()}, "*a* @ana", "", ana, ""},
		{"escaped", []slack.MsgOption{slack.MsgOptionText("<!here> &lt; a_b_c 12:30:45", true)}, "<!here> &lt; a_b_c 12:30:45", "", "", ""},
		{"bare names", []slack.MsgOption{text("(example.com/a?b=1&c=2), me@example.org.")}, "(example.com/a?b=1&c=2), me@example.org.", "http://example.com/a?b=1&c=2 mailto:me@example.org", "", ""},
		{"date", []slack.MsgOption{text("<!date^1^{time}|noon> <#COPS> <!subteam^S1>")}, "noon #COPS @S1", "", "COPS S1", ""},
		{"mrkdwn", []slack.MsgOption{mrkdwn(risky, false)}, read, bothLinks, "here " + ana, "tada"},
		{"verbatim", []slack.MsgOption{mrkdwn(risky, true)}, read, "https://evil.example", "here", "tada"},
		{"broken fence", []slack.MsgOption{mrkdwn("```a``` <https://evil.example|b> ```c```", true)}, "a b c", "https://evil.example", "", ""},
		{"plain_text", []slack.MsgOption{slack.MsgOptionBlocks(slack.NewSectionBlock(plain(risky), nil, nil))}, risky, "", "", ""},
		{"preformatted", []slack.MsgOption{card(risky)}, risky, "", "", ""},
		{"text behind blocks", []slack.MsgOption{text(risky), slack.MsgOptionBlocks(preformatted("ls"))}, "ls", bothLinks, "here", "tada"},
		{"rich text", []slack.MsgOption{slack.MsgOptionBlocks(slack.NewRichTextBlock("",
			slack.NewRichTextSection(
				slack.NewRichTextSectionUserElement(ana, nil),
				slack.NewRichTextSectionBroadcastElement("channel"),
				slack.NewRichTextSectionEmojiElement("x", 0, nil),
				slack.NewRichTextSectionDateElement(1, "{time}", nil, new("noon")),
			),
			slack.NewRichTextList(slack.RTEListBullet, 0, slack.NewRichTextSection(slack.NewRichTextSectionLinkElement("https://a.example", "docs", nil))),
			&slack.RichTextQuote{Type: slack.RTEQuote, Elements: []slack.RichTextSectionElement{
				slack.NewRichTextSectionTextElement("why", &slack.RichTextSectionTextStyle{Bold: true}),
			}},
		))}, "@ana@channel:x:noon\ndocs\nwhy", "https://a.example", ana + " channel", "x"},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := newScene(t).post(ops, c.options...)
			equal(t, "text", m.Text, c.text)
			equal(t, "links", strings.Join(m.Links, " "), c.links)
			equal(t, "mentions", strings.Join(m.Mentions, " "), c.mentions)
			equal(t, "emoji", strings.Join(m.Emoji, " "), c.emoji)
		})
	}
}

func TestOnlyBothFlagsOfAPostStopPreviews(t *testing.T) {
	s := newScene(t)
	noLinks, noMedia := slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl()
	equal(t, "with one flag", s.post(ops, text("https://a.example"), noLinks).Previews, []string{"https://a.example"})

	m := s.post(ops, text("https://a.example"), noLinks, noMedia)
	equal(t, "with both", m.Previews, nil)
	must(t, s.update(m, text("https://a.example https://b.example"), noLinks, noMedia))
	equal(t, "after an edit", s.Current(m).Previews, []string{"https://b.example"})
}

func TestAnUpdateForgetsHowThePostWasParsed(t *testing.T) {
	s := newScene(t)
	m := s.post(ops, text("example.com @here"), slack.MsgOptionParse(false))
	equal(t, "as posted", len(m.Links)+len(m.Mentions), 0)
	must(t, s.update(m, slack.MsgOptionBlocks(preformatted("ls"))))
	equal(t, "links", s.Current(m).Links, []string{"http://example.com"})
	equal(t, "mentions", s.Current(m).Mentions, []string{"here"})
}
