package slacktest

import (
	"fmt"
	"math"
)

const unlimited = math.MaxInt32

func plainText(most int) rule {
	return byType(types{"plain_text": {"text": aString(1, most), "emoji?": aBool}})
}

func anyText(most int) rule {
	return byType(types{
		"plain_text": {"text": aString(1, most), "emoji?": aBool},
		"mrkdwn":     {"text": aString(1, most), "verbatim?": aBool},
	})
}

// The interactive elements.
var (
	anID        = aString(1, 255)
	buttonStyle = oneOf("primary", "danger")
	aDialog     = anObject(fields{
		"title": plainText(100), "text": anyText(300), "confirm": plainText(30), "deny": plainText(30), "style?": buttonStyle,
	})
	aButton = byType(types{"button": {
		"text": plainText(75), "action_id?": anID, "value?": aString(1, 2000), "url?": aString(1, 3000),
		"style?": buttonStyle, "confirm?": aDialog, "accessibility_label?": aString(1, 75),
	}})
	someOptions = distinct("value", aList(1, 10, anObject(fields{
		"text": anyText(75), "value": aString(1, 150), "description?": anyText(75),
	})))
	anInput = byType(types{
		"plain_text_input": {
			"action_id?": anID, "placeholder?": plainText(150), "initial_value?": aString(0, maxTyped), "multiline?": aBool,
			"min_length?": anInteger(0, maxTyped), "max_length?": anInteger(1, maxTyped), "focus_on_load?": aBool,
		},
		"checkboxes": {"action_id?": anID, "options": someOptions, "initial_options?": someOptions, "focus_on_load?": aBool},
	})
)

// The parts of rich text.
var (
	aWord      = aString(1, unlimited)
	aBorder    = anInteger(0, 1)
	aStyle     = anObject(fields{"bold?": aBool, "italic?": aBool, "strike?": aBool, "underline?": aBool, "code?": aBool})
	textFields = fields{"text": aWord, "style?": aStyle}
	linkFields = fields{"url": aWord, "text?": aWord, "unsafe?": aBool, "style?": aStyle}
	someRuns   = aList(1, unlimited, byType(types{
		"text":      textFields,
		"link":      linkFields,
		"user":      {"user_id": anID, "style?": aStyle},
		"usergroup": {"usergroup_id": anID, "style?": aStyle},
		"channel":   {"channel_id": anID, "style?": aStyle},
		"broadcast": {"range": oneOf("here", "channel", "everyone")},
		"emoji":     {"name": aWord, "unicode?": aWord, "skin_tone?": anInteger(1, 6)},
		"date":      {"timestamp": anInteger(0, 1e10), "format": aWord, "url?": aWord, "fallback?": aWord, "style?": aStyle},
	}))
	aRichTextPart = byType(types{
		"rich_text_section": {"elements": someRuns},
		"rich_text_quote":   {"elements": someRuns, "border?": aBorder},
		"rich_text_preformatted": {
			"elements": aList(1, unlimited, byType(types{"text": textFields, "link": linkFields})),
			"border?":  aBorder, "language?": aWord,
		},
		"rich_text_list": {
			"elements": aList(1, unlimited, byType(types{"rich_text_section": {"elements": someRuns}})),
			"style":    oneOf("bullet", "ordered"), "indent?": anInteger(0, 8), "offset?": anInteger(0, unlimited), "border?": aBorder,
		},
	})
)

var aBlock = byType(types{
	"divider":   {"block_id?": anID},
	"header":    {"block_id?": anID, "text": plainText(150)},
	"context":   {"block_id?": anID, "elements": aList(1, 10, anyText(3000))},
	"actions":   {"block_id?": anID, "elements": distinct("action_id", aList(1, 25, aButton))},
	"rich_text": {"block_id?": anID, "elements": aList(1, unlimited, aRichTextPart)},
	"section": {
		"block_id?": anID, "text?": anyText(3000), "fields?": aList(1, 10, anyText(2000)), "accessory?": aButton, "expand?": aBool,
	},
	"input": {
		"block_id?": anID, "label": plainText(2000), "element": anInput, "hint?": plainText(2000),
		"optional?": aBool, "dispatch_action?": aBool,
	},
})

var (
	checkMessageBlocks = someBlocks(0, 50)
	checkModal         = byType(types{"modal": {
		"title": plainText(24), "submit?": plainText(24), "close?": plainText(24), "blocks": someBlocks(1, 100),
		"callback_id?": aString(0, 255), "private_metadata?": aString(0, 3000), "external_id?": aString(0, 255),
		"clear_on_close?": aBool, "notify_on_close?": aBool,
	}})
)

func someBlocks(least, most int) rule {
	list := distinct("block_id", aList(least, most, aBlock))
	return func(value any, path string) error {
		if err := list(value, path); err != nil {
			return err
		}
		for i, block := range objects(value) {
			if block["type"] == "section" && block["text"] == nil && block["fields"] == nil {
				return invalid(fmt.Sprintf("%s/%d", path, i), "must have text or fields")
			}
		}
		return nil
	}
}
