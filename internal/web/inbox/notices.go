package inbox

import (
	"fmt"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
)

// notice is what an agent told the viewer, as one row of a list.
type notice struct {
	approval.Notice
}

// Key is how a browser remembers that it has shown the notice. A Seq alone is used again by a
// gate that starts afresh at the same address.
func (n notice) Key() string { return fmt.Sprintf("%d-%d", n.CreatedAt.UnixMicro(), n.Seq) }

// Source is who sent the notice, and from where.
func (n notice) Source() card.Source {
	return card.SourceOf(api.Request{Agent: n.Agent, Origin: n.Origin, Project: n.Project, Session: n.Session})
}

// Badge is the notice's kind.
func (n notice) Badge() card.Badge {
	switch n.Kind {
	case approval.OutgoingFinished:
		return stateBadge(api.AgentFinished)
	case approval.OutgoingFailed:
		return stateBadge(api.AgentFailed)
	case approval.OutgoingWaiting:
		return stateBadge(api.AgentWaiting)
	}
	return card.Badge{Label: "Notice"}
}

// Body is the agent's text, which is not yet visible.
func (n notice) Body() string { return strings.ReplaceAll(n.Text, "\r\n", "\n") }

// Start is the beginning of a text that is too long to show unasked. It is empty for any other.
func (n notice) Start() string {
	const mostLines, mostCharacters, startCharacters = 6, 400, 160
	isShort := strings.Count(n.Text, "\n") < mostLines && len([]rune(n.Text)) <= mostCharacters
	if isShort {
		return ""
	}
	return approval.Shorten(strings.Join(strings.Fields(n.Text), " "), startCharacters)
}

// noticeHead is a notice in a page's stream. It has none of the agent's text, since it is shown
// where nothing could set that off from the gate's own words.
type noticeHead struct {
	Key   string `json:"key"`
	Title string `json:"title"`
}

func (n notice) head() noticeHead {
	verb := "has sent you a notice"
	switch n.Kind {
	case approval.OutgoingFinished:
		verb = "has finished"
	case approval.OutgoingFailed:
		verb = "has failed"
	case approval.OutgoingWaiting:
		verb = "is waiting at its prompt"
	}
	source := n.Source()
	sender := strings.TrimSpace(source.Who + " " + source.Place)
	return noticeHead{Key: n.Key(), Title: sender + " " + verb}
}
