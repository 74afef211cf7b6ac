package telegramtest

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

const chatActions = "typing upload_photo record_video upload_video record_voice upload_voice upload_document " +
	"choose_sticker find_location record_video_note upload_video_note cancel"

// draft is a text as the bot sent it.
type draft struct {
	text     string
	entities []Entity
	preview  previewOptions
}

type previewOptions struct {
	Disabled bool   `json:"is_disabled"`
	URL      string `json:"url"`
}

type replyParameters struct {
	MessageID json.Number `json:"message_id"`
	Optional  bool        `json:"allow_sending_without_reply"`
}

func (o previewOptions) address(r Rendered) string {
	if o.Disabled {
		return ""
	}
	return cmp.Or(o.URL, r.firstLink())
}

func (s *Server) readDraft(p params) (d draft, err *apiError) {
	d.text = p.text("text")
	if err = checkRaw(d.text); err != nil {
		return d, err
	}
	if d.entities, err = s.readEntities(p, "entities"); err != nil {
		return d, err
	}
	if p.text("link_preview_options") == "" {
		d.preview.Disabled = p.flag("disable_web_page_preview")
		return d, nil
	}
	d.preview, err = object[previewOptions](p, "link_preview_options", "link preview options")
	return d, err
}

func (s *Server) readEntities(p params, name string) ([]Entity, *apiError) {
	if p.text("parse_mode") != "" {
		return nil, notEmulated("parse_mode", "send plain text with entities")
	}
	text := []byte(p.text(name))
	if !json.Valid(text) {
		return nil, nil
	}
	var entities []Entity
	if err := json.Unmarshal(text, &entities); err != nil {
		return nil, badRequest("can't parse MessageEntity: %v", err)
	}
	return entities, cmp.Or(checkEntityTypes(entities), checkDates(entities, s.now()))
}

func (s *Server) sendMessage(_ context.Context, p params) reply {
	d, err := s.readDraft(p)
	if err != nil {
		return fail(err)
	}
	c, m, err := s.address(p)
	if err != nil {
		return fail(err)
	}
	if m.Rendered, err = renderText(d.text, d.entities, "message is too long"); err != nil {
		return fail(err)
	}
	m.Preview = d.preview.address(m.Rendered)
	return s.post(c, m)
}

func (s *Server) sendDocument(_ context.Context, p params) reply {
	file := p.files[cmp.Or(strings.TrimPrefix(p.text("document"), "attach://"), "document")]
	switch {
	case file == nil && p.text("document") != "" && !strings.HasPrefix(p.text("document"), "attach://"):
		return fail(notEmulated("a file_id or URL as the document", "upload the file"))
	case file == nil:
		return fail(badRequest("there is no document in the request"))
	case len(file.Data) == 0:
		return fail(badRequest("file must be non-empty"))
	case len(file.Data) > maxDocumentBytes:
		return fail(refuse(http.StatusRequestEntityTooLarge, ""))
	case len(p.text("caption")) > maxRawBytes:
		return fail(badRequest("text is too long"))
	}
	entities, err := s.readEntities(p, "caption_entities")
	if err != nil {
		return fail(err)
	}
	c, m, err := s.address(p)
	if err != nil {
		return fail(err)
	}
	if m.Rendered, err = format(p.text("caption"), entities); err != nil {
		return fail(err)
	}
	if utf8.RuneCountInString(m.Text) > maxCaptionRunes {
		return fail(badRequest("message caption is too long"))
	}
	m.Document = file
	return s.post(c, m)
}

func (s *Server) sendChatAction(_ context.Context, p params) reply {
	if !slices.Contains(strings.Fields(chatActions), strings.ToLower(p.text("action"))) {
		return fail(badRequest("wrong parameter action in request"))
	}
	c, err := s.writableChat(p)
	if err != nil {
		return fail(err)
	}
	if _, err := c.topicFor(p.number("message_thread_id")); err != nil {
		return fail(err)
	}
	return ok(true)
}

// address starts a message from the parameters that every send shares, checked in Telegram's order.
func (s *Server) address(p params) (*Chat, *record, *apiError) {
	replying, err := object[replyParameters](p, "reply_parameters", "reply parameters")
	if err != nil {
		return nil, nil, err
	}
	target, _ := replying.MessageID.Int64()
	if p.text("reply_parameters") == "" {
		target, replying.Optional = p.number("reply_to_message_id"), p.flag("allow_sending_without_reply")
	}
	keys, err := readMarkup(p)
	if err != nil {
		return nil, nil, err
	}
	c, err := s.writableChat(p)
	if err != nil {
		return nil, nil, err
	}
	m := &record{
		Message:    Message{From: botUser(), Buttons: keys.Inline, ForceReply: keys.ForceReply, Silent: p.flag("disable_notification")},
		uneditable: keys.notInline(),
	}
	if m.Topic, err = c.topicFor(p.number("message_thread_id")); err != nil {
		return nil, nil, err
	}
	if parent := c.find(target); parent != nil {
		m.ReplyTo, m.Topic = parent.ID, cmp.Or(m.Topic, parent.Topic)
	} else if c.topics[target] {
		m.Topic = cmp.Or(m.Topic, target)
	} else if target != 0 && !replying.Optional {
		return nil, nil, badRequest("message to be replied not found")
	}
	return c, m, nil
}

func (s *Server) post(c *Chat, m *record) reply {
	if err := s.spend(c); err != nil {
		return fail(err)
	}
	c.add(m)
	return ok(c.wire(m))
}

func (s *Server) writableChat(p params) (*Chat, *apiError) {
	id := p.number("chat_id")
	c := s.chats[id]
	_, knownUser := s.users[id]
	switch {
	case p.text("chat_id") == "":
		return nil, badRequest("chat_id is empty")
	case c == nil && knownUser:
		return nil, refuse(http.StatusForbidden, "bot can't initiate conversation with a user")
	case c == nil:
		return nil, badRequest("chat not found")
	case c.upgradedTo != 0:
		err := badRequest("group chat was upgraded to a supergroup chat")
		err.parameters.MigrateTo = c.upgradedTo
		return nil, err
	case c.status == kicked && c.info.Type == private:
		return nil, refuse(http.StatusForbidden, "bot was blocked by the user")
	case c.status == kicked:
		return nil, refuse(http.StatusForbidden, "bot was kicked from the "+c.info.Type+" chat")
	}
	return c, nil
}

// topicFor checks a message_thread_id, which ordinary groups ignore.
func (c *Chat) topicFor(thread int64) (int64, *apiError) {
	switch {
	case thread == 0 || c.topics[thread]:
		return thread, nil
	case c.info.IsForum || c.info.Type == private:
		return 0, badRequest("message thread not found")
	}
	return 0, nil
}
