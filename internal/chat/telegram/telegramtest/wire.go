package telegramtest

import "fmt"

// record is a message as the server keeps it.
type record struct {
	Message
	date, editDate int64
	thread         int64 // the first message of its chain of replies
	senderChat     *wireChat
	forwardedFrom  *User
	viaBot         *User
	uneditable     bool
	deleted        bool
}

type wireChat struct {
	ID        int64  `json:"id"`
	Type      string `json:"type"`
	Title     string `json:"title,omitempty"`
	FirstName string `json:"first_name,omitempty"`
	Username  string `json:"username,omitempty"`
	IsForum   bool   `json:"is_forum,omitempty"`
}

type wireMessage struct {
	ID              int64         `json:"message_id"`
	Thread          int64         `json:"message_thread_id,omitempty"`
	From            User          `json:"from,omitzero"`
	SenderChat      *wireChat     `json:"sender_chat,omitempty"`
	Chat            wireChat      `json:"chat"`
	Date            int64         `json:"date"`
	EditDate        int64         `json:"edit_date,omitempty"`
	IsTopicMessage  bool          `json:"is_topic_message,omitempty"`
	ForwardOrigin   *wireOrigin   `json:"forward_origin,omitempty"`
	ViaBot          *User         `json:"via_bot,omitempty"`
	ReplyTo         *wireMessage  `json:"reply_to_message,omitempty"`
	Text            string        `json:"text,omitempty"`
	Entities        []Entity      `json:"entities,omitempty"`
	Document        *wireDocument `json:"document,omitempty"`
	Caption         string        `json:"caption,omitempty"`
	CaptionEntities []Entity      `json:"caption_entities,omitempty"`
	Markup          markup        `json:"reply_markup,omitzero"`
	TopicCreated    *wireTopic    `json:"forum_topic_created,omitempty"`
	MigrateTo       int64         `json:"migrate_to_chat_id,omitempty"`
	MigrateFrom     int64         `json:"migrate_from_chat_id,omitempty"`
}

type wireOrigin struct {
	Type   string `json:"type"`
	Date   int64  `json:"date"`
	Sender User   `json:"sender_user"`
}

type wireDocument struct {
	FileID   string `json:"file_id"`
	UniqueID string `json:"file_unique_id"`
	Name     string `json:"file_name"`
	Size     int    `json:"file_size"`
}

type wireTopic struct {
	Name      string `json:"name"`
	IconColor int    `json:"icon_color"`
}

type wireMember struct {
	Status string `json:"status"`
	User   User   `json:"user"`
}

type wireMemberUpdate struct {
	Chat wireChat   `json:"chat"`
	From User       `json:"from"`
	Date int64      `json:"date"`
	Old  wireMember `json:"old_chat_member"`
	New  wireMember `json:"new_chat_member"`
}

type wireCallback struct {
	ID           string      `json:"id"`
	From         User        `json:"from"`
	Message      wireMessage `json:"message"`
	ChatInstance string      `json:"chat_instance"`
	Data         string      `json:"data"`
}

// wire is the message as the bot receives it. In a topic, one that answers nothing still
// replies to the topic's opening message.
func (c *Chat) wire(m *record) wireMessage {
	w := c.wireAlone(m)
	if parent := c.find(m.ReplyTo); parent != nil {
		w.ReplyTo = new(c.wireAlone(parent))
	} else if m.Topic != 0 && m.ReplyTo == 0 {
		w.ReplyTo = &wireMessage{
			ID: m.Topic, Thread: m.Topic, IsTopicMessage: true, Chat: c.info, Date: m.date,
			TopicCreated: &wireTopic{Name: fmt.Sprintf("Topic %d", m.Topic), IconColor: 0x6FB9F0},
		}
	}
	return w
}

func (c *Chat) wireAlone(m *record) wireMessage {
	w := wireMessage{
		ID: m.ID, From: m.From, SenderChat: m.senderChat, Chat: c.info, Date: m.date, EditDate: m.editDate,
		ViaBot: m.viaBot, Markup: markup{Inline: m.Buttons},
	}
	if m.Topic != 0 {
		w.Thread, w.IsTopicMessage = m.Topic, true
	} else if c.info.Type == supergroup && !c.info.IsForum {
		w.Thread = m.thread
	}
	if m.forwardedFrom != nil {
		w.ForwardOrigin = &wireOrigin{Type: "user", Date: m.date, Sender: *m.forwardedFrom}
	}
	if m.Document == nil {
		w.Text, w.Entities = m.Text, m.allEntities()
		return w
	}
	id := fmt.Sprintf("file%d_%d", m.Chat, m.ID)
	w.Document = &wireDocument{FileID: id, UniqueID: id, Name: m.Document.Name, Size: len(m.Document.Data)}
	w.Caption, w.CaptionEntities = m.Text, m.allEntities()
	return w
}
