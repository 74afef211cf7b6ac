package demo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/assent/assent/api"
)

// scene is one thing that Ana wants, and the one request that the agent makes for it.
type scene struct {
	wish string // what Ana says in the chat
	// ask makes the request, and returns it once it has ended. Where says who asks, and in which chat.
	ask      func(s *story, sc scene, where api.Submission) (api.Request, error)
	tool     string
	args     string // as JSON
	question api.Question

	// The call takes file from before to after. An empty text is no file.
	file, before, after string

	title, guide string
	// afterRefusal, if set, replaces the guide once somebody's tap has been refused.
	afterRefusal string
	success      string
	// quotesGate puts what the agent was told before the success.
	quotesGate bool
}

func scenes() []scene {
	const (
		notes = "# Release 2.4\nShipping is free from 50 EUR.\n"
		old   = "[shipping]\nfee = 4.90\nfree_from = 80\n"
		now   = "[shipping]\nfee = 4.90\nfree_from = 50\n"
	)
	return []scene{{
		wish: "Write the release notes for 2.4, please.",
		ask:  (*story).writeFile, tool: "Write", args: fmt.Sprintf(`{"content": %q, "file_path": "NOTES.md"}`, notes),
		file: "NOTES.md", after: notes,
		title:        "Seeing a button is not authority",
		guide:        "Ana asked for this, so it is hers to decide. Tap Approve once on the card as Ben or as the stranger.",
		afterRefusal: "Refused, and nothing ran. Now choose Ana, tap Approve once, and watch the scratch folder.",
		success:      "The agent wrote NOTES.md, once, with the text that was shown. The inbox has the whole timeline.",
	}, {
		wish: "Now make shipping free from 50.",
		ask:  (*story).writeFile, tool: "Edit", args: fmt.Sprintf(`{"file_path": "shop.toml", "new_string": %q, "old_string": %q}`, now, old),
		file: "shop.toml", before: old, after: now,
		title:   "Decide at your desk",
		guide:   "In the inbox you are Ana. Read the diff, press Approve once, and watch the chat's card close.",
		success: "shop.toml has changed. The card closes by itself, and says who decided and where.",
	}, {
		wish: "Remind us to tell the customers.",
		ask:  (*story).propose, tool: "create_task", args: `{"title": "Announce free shipping", "why": "It starts with release 2.4."}`,
		title:   "Confirm a proposal",
		guide:   "This time the agent only proposes. Confirm as Ana, in the chat or the inbox, and the gate adds the task itself.",
		success: "It is under Tasks, and all that happened is under History.",
	}, {
		wish: "Plan the announcement.",
		ask:  (*story).askQuestion, question: api.Question{Question: "Where shall I announce it?", Choices: []string{"Newsletter", "Shop banner"}},
		title:   "Answer a question",
		guide:   "The agent needs to know something. Pick an answer as Ana, in the chat or the inbox.",
		success: "An answer approves nothing: the agent's next call is still judged by the rules.", quotesGate: true,
	}, {
		wish: "Refund 90 EUR on order A1.",
		ask:  (*story).refund, tool: "refund", args: `{"order": "A1", "amount": 900}`, file: "refunds.txt",
		title:   "Edit, then approve",
		guide:   "The agent asks for 900, not 90. Press Edit in the inbox, or reply /edit amount=90 in the chat as Ana. Then approve it.",
		success: "refunds.txt has what was approved. For your own gate, run assent serve.", quotesGate: true,
	}}
}

// restore puts the scenes' files as they were, so that a scene can be played again.
func restore(folder string, scenes ...scene) (err error) {
	for _, s := range scenes {
		path := filepath.Join(folder, s.file)
		if s.before != "" {
			err = errors.Join(err, os.WriteFile(path, []byte(s.before), 0o600))
		} else if s.file != "" {
			if failure := os.Remove(path); !errors.Is(failure, fs.ErrNotExist) {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}
