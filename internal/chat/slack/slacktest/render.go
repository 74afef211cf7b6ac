package slacktest

import (
	"cmp"
	"slices"
	"strings"
)

// Content is what Slack makes of text and blocks. Its lists cover the top-level text as well.
type Content struct {
	// Text is what people read: the blocks, each part on a line of its own, or else the top-level
	// text. Markup is gone, a link shows its label, a mention "@name", and a date its fallback.
	Text string
	// Notification is the top-level text, read in the same way.
	Notification string
	// Preformatted and Quotes are the rich text parts of these kinds. They are in Text too.
	Preformatted []string
	Quotes       []string
	Buttons      []Button

	Links    []string // the address of everything that can be clicked, link buttons included
	Mentions []string // the ids of users, groups and channels, and "here", "channel" or "everyone"
	Emoji    []string // the names that Slack would try to draw as pictures
}

// Button is a button on a message.
type Button struct {
	Label    string
	ActionID string
	BlockID  string
	Value    string
	URL      string
	Style    string
	Confirm  string // the text of its confirmation dialog, if it has one
}

// renderer reads checked blocks and gathers their content. Like Slack, it rewrites them as it goes:
// it fills in missing ids, and escapes text objects.
type renderer struct {
	server  *Server
	content Content
	inputs  []Input
}

// blocks returns the text that people read in blocks.
func (r *renderer) blocks(blocks []object) string {
	var lines []string
	for _, block := range blocks {
		blockID := r.ensureID(block, "block_id")
		switch block["type"] {
		case "header", "section":
			if text := objectAt(block, "text"); text != nil {
				lines = append(lines, r.textObject(text))
			}
			for _, field := range objectsAt(block, "fields") {
				lines = append(lines, r.textObject(field))
			}
			if button := objectAt(block, "accessory"); button != nil {
				r.addButton(blockID, button)
			}
		case "context":
			for _, text := range objectsAt(block, "elements") {
				lines = append(lines, r.textObject(text))
			}
		case "actions":
			for _, button := range objectsAt(block, "elements") {
				r.addButton(blockID, button)
			}
		case "rich_text":
			lines = append(lines, r.richText(block))
		case "input":
			lines = append(lines, r.addInput(blockID, block).Label)
		}
	}
	return strings.Join(lines, "\n")
}

func (r *renderer) ensureID(o object, key string) string {
	if o[key] == nil {
		o[key] = r.server.newID("auto")
	}
	return stringAt(o, key)
}

// textObject returns what people read in a plain_text or mrkdwn object, which may be nil.
func (r *renderer) textObject(o object) string {
	text := stringAt(o, "text")
	if o["type"] != "mrkdwn" {
		if o["emoji"] != false {
			r.findEmoji(text)
		}
		return text
	}
	automatic := o["verbatim"] != true
	stored, seen := r.mrkdwn(text, parsing{brackets: true, styles: true, urls: automatic, names: automatic})
	o["text"] = stored
	return seen
}

func (r *renderer) addButton(blockID string, o object) {
	button := Button{
		Label:    r.textObject(objectAt(o, "text")),
		ActionID: r.ensureID(o, "action_id"),
		BlockID:  blockID,
		Value:    stringAt(o, "value"),
		URL:      stringAt(o, "url"),
		Style:    stringAt(o, "style"),
		Confirm:  r.textObject(objectAt(objectAt(o, "confirm"), "text")),
	}
	r.addLink(button.URL)
	r.content.Buttons = append(r.content.Buttons, button)
}

// richText returns the text of a rich_text block, or of a list within one.
func (r *renderer) richText(block object) string {
	var lines []string
	for _, part := range objectsAt(block, "elements") {
		if part["type"] == "rich_text_list" {
			lines = append(lines, r.richText(part))
			continue
		}
		var text strings.Builder
		for _, run := range objectsAt(part, "elements") {
			text.WriteString(r.richTextRun(run))
		}
		switch part["type"] {
		case "rich_text_preformatted":
			r.content.Preformatted = append(r.content.Preformatted, text.String())
		case "rich_text_quote":
			r.content.Quotes = append(r.content.Quotes, text.String())
		}
		lines = append(lines, text.String())
	}
	return strings.Join(lines, "\n")
}

func (r *renderer) richTextRun(run object) string {
	switch kind := stringAt(run, "type"); kind {
	case "link":
		r.addLink(stringAt(run, "url"))
		return cmp.Or(stringAt(run, "text"), stringAt(run, "url"))
	case "user", "usergroup":
		return r.addMention("@", stringAt(run, kind+"_id"))
	case "channel":
		return r.addMention("#", stringAt(run, "channel_id"))
	case "broadcast":
		return r.addMention("@", stringAt(run, "range"))
	case "emoji":
		r.content.Emoji = appendNew(r.content.Emoji, stringAt(run, "name"))
		return ":" + stringAt(run, "name") + ":"
	case "date":
		r.addLink(stringAt(run, "url"))
		return cmp.Or(stringAt(run, "fallback"), stringAt(run, "format"))
	}
	return stringAt(run, "text")
}

func (r *renderer) addLink(address string) {
	if address != "" {
		r.content.Links = appendNew(r.content.Links, address)
	}
}

// addMention records a mention, and returns how it reads.
func (r *renderer) addMention(sign, id string) string {
	r.content.Mentions = appendNew(r.content.Mentions, id)
	return sign + cmp.Or(r.server.users[id].name, id)
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
