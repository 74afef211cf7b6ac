package telegramtest

import (
	"context"
	"reflect"
)

func (s *Server) editMessageText(_ context.Context, p params) reply {
	d, err := s.readDraft(p)
	if err != nil {
		return fail(err)
	}
	return s.edit(p, func(m *Message) (err *apiError) {
		if m.Document != nil {
			return badRequest("there is no text in the message to edit")
		}
		m.Rendered, err = renderText(d.text, d.entities, "MESSAGE_TOO_LONG")
		m.Preview = d.preview.address(m.Rendered)
		return err
	})
}

func (s *Server) editMessageReplyMarkup(_ context.Context, p params) reply {
	return s.edit(p, func(*Message) *apiError { return nil })
}

// edit replaces a message's buttons, with none if the call has none, and applies change.
func (s *Server) edit(p params, change func(*Message) *apiError) reply {
	keys, err := readMarkup(p)
	if err != nil {
		return fail(err)
	}
	c, err := s.writableChat(p)
	if err != nil {
		return fail(err)
	}
	m := c.find(p.number("message_id"))
	switch {
	case m == nil:
		return fail(badRequest("message to edit not found"))
	case !m.FromBot() || m.uneditable:
		return fail(badRequest("message can't be edited"))
	case keys.notInline():
		return fail(badRequest("inline keyboard expected"))
	}
	edited := m.Message
	edited.Buttons = keys.Inline
	if err := change(&edited); err != nil {
		return fail(err)
	}
	if err := s.spend(c); err != nil {
		return fail(err)
	}
	if reflect.DeepEqual(edited, m.Message) {
		return fail(badRequest("message is not modified: specified new message content and reply markup are exactly the same as a current content and reply markup of the message"))
	}
	edited.Edits++
	m.Message, m.editDate = edited, s.now().Unix()
	return ok(c.wire(m))
}
