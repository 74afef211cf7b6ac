package demo

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// scene is one thing that Ana wants, and the one call that the agent makes for it.
type scene struct {
	wish string // what Ana says in the chat
	tool string // with no file, an action to propose
	args map[string]string

	// The call takes file from before to after. An empty text is no file.
	file, before, after string

	title, guide string
	// afterRefusal, if set, replaces the guide once somebody's tap has been refused.
	afterRefusal string
	success      string
}

func scenes() []scene {
	const (
		notes = "# Release 2.4\nShipping is free from 50 EUR.\n"
		old   = "[shipping]\nfee = 4.90\nfree_from = 80\n"
		now   = "[shipping]\nfee = 4.90\nfree_from = 50\n"
	)
	return []scene{{
		wish: "Write the release notes for 2.4, please.",
		tool: "Write", args: map[string]string{"file_path": "NOTES.md", "content": notes}, file: "NOTES.md", after: notes,
		title:        "Seeing a button is not authority",
		guide:        "Ana asked for this, so it is hers to decide. Tap Approve once on the card as Ben or as the stranger.",
		afterRefusal: "Refused, and nothing ran. Now choose Ana, tap Approve once, and watch the scratch folder.",
		success:      "The agent wrote NOTES.md, once, with the text that was shown. The inbox has the whole timeline.",
	}, {
		wish: "Now make shipping free from 50.",
		tool: "Edit", args: map[string]string{"file_path": "shop.toml", "old_string": old, "new_string": now},
		file: "shop.toml", before: old, after: now,
		title:   "Decide at your desk",
		guide:   "In the inbox you are Ana. Read the diff, press Approve once, and watch the chat's card close.",
		success: "shop.toml has changed. The card closes by itself, and says who decided and where.",
	}, {
		wish: "Remind us to tell the customers.",
		tool: "create_task", args: map[string]string{"title": "Announce free shipping", "why": "It starts with release 2.4."},
		title:   "Confirm a proposal",
		guide:   "This time the agent only proposes. Confirm as Ana, in the chat or the inbox, and the gate adds the task itself.",
		success: "It is under Tasks, and all that happened is under History. For your own gate, run assent serve.",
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
