package slacktest

import (
	"encoding/json"
	"strings"
)

const (
	maxText = 40000
	// maxBlocksText bounds the escaped text of all of a message's blocks. Slack states no limit, but
	// has been seen to refuse 11,341 characters.
	maxBlocksText = 11000
)

// draft is checked content, ready to become a message or to replace one's content.
type draft struct {
	content Content
	source  source
	unfurls bool
}

// readDraft checks the text, blocks and flags of a post, and works out what people would see.
func (s *Server) readDraft(p params) (draft, *refusal) {
	for _, key := range []string{"attachments", "markdown_text"} {
		if p[key] != "" && p[key] != "[]" {
			return draft{}, malformed("invalid_arguments", "the emulator does not model %s", key)
		}
	}
	blocks, refused := readBlocks(p["blocks"])
	if refused != nil {
		return draft{}, refused
	}
	text := p["text"]
	if len(blocks) == 0 && strings.TrimSpace(text) == "" {
		return draft{}, malformed("no_text", "neither text nor blocks")
	}
	if runes := []rune(text); len(runes) > maxText {
		text = string(runes[:maxText])
	}

	r := renderer{server: s}
	body := r.blocks(blocks)
	if n := length(escape(body)); n > maxBlocksText {
		return draft{}, malformed("msg_blocks_too_long", "blocks of %d characters once escaped; at most %d", n, maxBlocksText)
	}
	stored, seen := r.mrkdwn(text, topLevelParsing(p))
	r.content.Notification = seen
	r.content.Text = body
	if len(blocks) == 0 {
		r.content.Text = seen
	}
	return draft{
		content: r.content,
		source:  source{text: stored, blocks: blocks},
		unfurls: !isFalse(p["unfurl_links"]) || !isFalse(p["unfurl_media"]),
	}, nil
}

func readBlocks(text string) ([]object, *refusal) {
	if text == "" {
		return nil, nil
	}
	var blocks []any
	if err := json.Unmarshal([]byte(text), &blocks); err != nil {
		return nil, malformed("invalid_blocks_format", "%v", err)
	}
	if err := checkMessageBlocks(blocks, "/blocks"); err != nil {
		return nil, malformed("invalid_blocks", "%v", err)
	}
	return objects(blocks), nil
}

// topLevelParsing says how a post's flags make Slack read its text.
func topLevelParsing(p params) parsing {
	mode := p["parse"]
	return parsing{
		brackets: mode != "full",
		styles:   mode != "full" && !isFalse(p["mrkdwn"]),
		urls:     mode != "none",
		names:    mode == "full" || mode == "client" || isTrue(p["link_names"]),
	}
}
