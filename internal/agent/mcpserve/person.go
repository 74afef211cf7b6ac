package mcpserve

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
)

const (
	// DefaultHold is below the shortest timeout of the common clients.
	DefaultHold = 50 * time.Second
	// retention is how long after a "no answer yet" the same call still joins that question.
	// Any later, it is a new question.
	retention = 10 * time.Minute
)

const stillWaiting = "No answer yet, and the question is still open. Call again with exactly the same arguments to keep waiting. Do not assume an answer."

type askArgs struct {
	Question string   `json:"question" jsonschema:"What you want to know, in at most 2,000 characters. They may read it on a phone, without your conversation."`
	Choices  []string `json:"choices,omitempty" jsonschema:"Up to 10 answers to pick from, of at most 64 characters each. With none, the answer is typed."`
	Multiple bool     `json:"multiple,omitempty" jsonschema:"They may pick several of the choices."`
	Other    bool     `json:"other,omitempty" jsonschema:"They may type an answer of their own, although there are choices."`
	Project  string   `json:"project,omitempty" jsonschema:"The project that this belongs to. Leave it out unless the gate asks for one."`
}

type notifyArgs struct {
	Text    string `json:"text" jsonschema:"What they should know, in at most 2,000 characters."`
	Project string `json:"project,omitempty" jsonschema:"The project that this belongs to. Leave it out unless the gate asks for one."`
}

func (s *server) addPersonTools() {
	harmless := &mcp.ToolAnnotations{DestructiveHint: new(false), OpenWorldHint: new(false)}
	mcp.AddTool(s.mcp, &mcp.Tool{
		Name: "ask_person", Annotations: harmless,
		Description: "Ask the person you work for a question, wherever they are, and wait for the answer. " +
			"An answer approves nothing. Secrets in it are masked, so never ask for one.",
	}, s.askPerson)
	mcp.AddTool(s.mcp, &mcp.Tool{
		Name: "notify_person", Annotations: harmless,
		Description: "Send the person you work for a message, and wait for nothing. It may ring their phone, so send only what they would want to hear now.",
	}, s.notifyPerson)
}

// openQuestion is a question at the gate. It belongs to one call at a time, or is parked between a
// "no answer yet" and the next call.
type openQuestion struct {
	key      string // its arguments
	withdraw context.CancelFunc
	parkedAt time.Time
	// ended is closed once the fields below it are set.
	ended   chan struct{}
	request api.Request
	err     error
}

// askPerson waits for no longer than the hold. The question stays open after that, for the same call to join.
func (s *server) askPerson(ctx context.Context, _ *mcp.CallToolRequest, in askArgs) (*mcp.CallToolResult, any, error) {
	holdEnds := s.Clock.At(s.Clock.Now().Add(s.Hold))
	key := string(encode(in))
	q := s.unpark(key)
	if q == nil {
		q = s.startAsking(key, in)
	}
	select {
	case <-q.ended:
		return q.result(), nil, nil
	case <-holdEnds:
		s.park(q)
		return refusal(stillWaiting), nil, nil
	case <-ctx.Done():
		q.withdraw()
		return nil, nil, ctx.Err()
	}
}

// startAsking keeps a question open until it ends, is withdrawn, or the server stops.
func (s *server) startAsking(key string, in askArgs) *openQuestion {
	ctx, withdraw := context.WithCancel(s.life)
	q := &openQuestion{key: key, withdraw: withdraw, ended: make(chan struct{})}
	question := api.Question{Question: in.Question, Choices: in.Choices, Multiple: in.Multiple, Other: in.Other, Project: cmp.Or(s.Project, in.Project)}
	s.asking.Go(func() {
		defer withdraw()
		q.request, q.err = s.Gate.Ask(ctx, question)
		close(q.ended)
	})
	return q
}

func (s *server) park(q *openQuestion) {
	s.mu.Lock()
	defer s.mu.Unlock()
	q.parkedAt = s.Clock.Now()
	s.parked = append(s.parked, q)
}

// unpark takes the oldest parked question with these arguments, or returns nil. It first drops those
// that were parked too long ago, whose answers would be stale.
func (s *server) unpark(key string) *openQuestion {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.parked) > 0 && s.Clock.Now().Sub(s.parked[0].parkedAt) >= retention {
		s.parked[0].withdraw()
		s.parked = s.parked[1:]
	}
	at := slices.IndexFunc(s.parked, func(q *openQuestion) bool { return q.key == key })
	if at < 0 {
		return nil
	}
	q := s.parked[at]
	s.parked = slices.Delete(s.parked, at, at+1)
	return q
}

// answerState is a question's answer, for programs. The text of a result says the same.
type answerState struct {
	Answer  []string `json:"answer"`
	Message string   `json:"message"`
}

func (q *openQuestion) result() *mcp.CallToolResult {
	if _, unanswered := errors.AsType[*client.NoAnswerError](q.err); unanswered {
		return refusal(q.err.Error())
	}
	if q.err != nil {
		return refusal("No answer. " + explain(q.err).Error() + " Do not assume one.")
	}
	result := success(q.request.Message)
	result.StructuredContent = answerState{Answer: q.request.Answer, Message: q.request.Message}
	return result
}

func (s *server) notifyPerson(ctx context.Context, _ *mcp.CallToolRequest, in notifyArgs) (*mcp.CallToolResult, any, error) {
	receipt, err := s.Gate.Notify(ctx, api.Notice{Text: in.Text, Project: cmp.Or(s.Project, in.Project)})
	if err != nil {
		return nil, nil, explain(err)
	}
	if receipt.Chats == 0 {
		return success("Left in " + receipt.Person + "'s inbox only, so they may not see it soon. There will be no reply."), nil, nil
	}
	return success(receipt.Person + " will be told. There will be no reply."), nil, nil
}
