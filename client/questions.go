package client

import (
	"context"
	"slices"
	"unicode/utf8"

	"github.com/assent/assent/api"
)

// Ask puts a question to a person, and waits. If the error is nil, the request's Answer has at least
// one text. A question that is skipped, expires or reaches nobody gives a [*NoAnswerError].
//
// An answer approves nothing. When ctx ends, or Ask gives up for another reason, it withdraws the
// question at once.
func (c *Client) Ask(ctx context.Context, question api.Question, options ...AskOption) (api.Request, error) {
	asked, err := c.request(ctx, "", questionCall(question))
	if err != nil {
		return api.Request{}, err
	}
	last := asked
	if asked.Status == api.StatusPending {
		announce(ctx, asked.Request, options)
		last, err = c.await(ctx, asked, get(requestPath(asked.ID)))
	}
	switch {
	case err != nil:
		return c.withdrawQuestion(ctx, last.Request), err
	case last.Status != api.StatusAnswered:
		return last.Request, &NoAnswerError{Request: last.Request}
	case len(last.Answer) == 0:
		return api.Request{}, c.notAGate(last.code)
	}
	return last.Request, nil
}

func questionCall(q api.Question) call {
	if !utf8.ValidString(q.Question) {
		return call{invalid: errNotUTF8("question")}
	}
	if !allUTF8(q.Choices) {
		return call{invalid: errNotUTF8("a choice")}
	}
	labels := api.Submission{Project: q.Project, Session: q.Session, Cwd: q.Cwd, Initiator: q.Initiator, Chat: q.Chat}
	in := postKeyed(labels, "/v1/questions", q)
	in.finish = true // without the reply there is no id to withdraw
	return in
}

// withdrawQuestion returns the question as last seen. If the gate cannot be told, it ends the
// question itself when the caller's grace lapses.
func (c *Client) withdrawQuestion(ctx context.Context, r api.Request) api.Request {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.timing.cleanup)
	defer cancel()
	cancelled, err := c.Cancel(ctx, r.ID)
	if err != nil {
		return r
	}
	return cancelled
}

// Answer records a person's answer to a question: the texts of its choices, or one that they typed.
// It is not repeated if it may have arrived. To skip a question, Decide with api.Deny.
func (c *Client) Answer(ctx context.Context, id string, texts ...string) (api.Request, error) {
	if !allUTF8(texts) {
		return api.Request{}, errNotUTF8("the answer")
	}
	in := post(requestPath(id)+"/answer", api.Answer{Answer: texts})
	in.once = true
	return c.fetchRequest(ctx, id, in)
}

func allUTF8(texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !utf8.ValidString(text) })
}
