package telegramtest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// reply is a method's answer: a result, or a refusal.
type reply struct {
	result      any
	description string
	err         *apiError
}

func ok(result any) reply      { return reply{result: result} }
func fail(err *apiError) reply { return reply{err: err} }

// method runs with the server's lock held.
type method func(context.Context, params) reply

// route finds a method and its usual spelling, ignoring case.
func (s *Server) route(name string) (string, method) {
	for known, run := range map[string]method{
		"getMe":                  s.getMe,
		"getUpdates":             s.getUpdates,
		"getWebhookInfo":         s.getWebhookInfo,
		"setWebhook":             s.setWebhook,
		"deleteWebhook":          s.deleteWebhook,
		"sendMessage":            s.sendMessage,
		"sendDocument":           s.sendDocument,
		"sendChatAction":         s.sendChatAction,
		"editMessageText":        s.editMessageText,
		"editMessageReplyMarkup": s.editMessageReplyMarkup,
		"answerCallbackQuery":    s.answerCallbackQuery,
		"setMyCommands":          s.setMyCommands,
	} {
		if strings.EqualFold(name, known) {
			return known, run
		}
	}
	return name, refusing(refuse(http.StatusNotFound, "method not found"))
}

func refusing(err *apiError) method {
	return func(context.Context, params) reply { return fail(err) }
}

func checkToken(token string) *apiError {
	id, _, hasSecret := strings.Cut(token, ":")
	_, err := strconv.ParseUint(id, 10, 63)
	switch {
	case !hasSecret || err != nil || id[0] == '0' || len(token) > 80:
		return refuse(http.StatusUnauthorized, "invalid token specified")
	case token != botToken:
		return refuse(http.StatusUnauthorized, "")
	}
	return nil
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if !s.enter() {
		dropConnection()
	}
	defer s.handlers.Done()

	path, isBot := strings.CutPrefix(r.URL.Path, "/bot")
	token, name, hasMethod := strings.Cut(path, "/")
	if !isBot || !hasMethod {
		writeReply(w, fail(refuse(http.StatusNotFound, "")))
		return
	}
	name, run := s.route(name)
	p, err := readParams(w, r)
	if err != nil {
		run = refusing(err)
	}
	if err := checkToken(token); err != nil {
		run = refusing(err)
	}

	s.mu.Lock()
	call := &Call{Method: name, Chat: p.number("chat_id"), Params: p.values, At: s.now()}
	s.calls = append(s.calls, call)
	injected := s.catch(call)
	answer, delivered := s.runUnder(injected, func() reply { return run(r.Context(), p) })
	call.finish(answer, delivered)
	s.unlockAndNotify()

	switch {
	case !delivered:
		dropConnection()
	case injected != nil && injected.fault.HTML && answer.err != nil:
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(answer.err.status)
		_, _ = fmt.Fprintf(w, "<html><body><h1>%d %s</h1></body></html>\n", answer.err.status, http.StatusText(answer.err.status))
	default:
		writeReply(w, answer)
	}
}

// enter counts a handler in, unless Close has begun to wait for them.
func (s *Server) enter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-s.closed:
		return false
	default:
		s.handlers.Add(1)
		return true
	}
}

func dropConnection() { panic(http.ErrAbortHandler) }

func writeReply(w http.ResponseWriter, answer reply) {
	body := struct {
		OK          bool            `json:"ok"`
		Result      any             `json:"result,omitempty"`
		ErrorCode   int             `json:"error_code,omitempty"`
		Description string          `json:"description,omitempty"`
		Parameters  errorParameters `json:"parameters,omitzero"`
	}{OK: answer.err == nil, Result: answer.result, Description: answer.description}
	w.Header().Set("Content-Type", "application/json")
	if err := answer.err; err != nil {
		body.ErrorCode, body.Description, body.Parameters = err.status, err.description, err.parameters
		if seconds := err.parameters.RetryAfter; seconds > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(seconds))
		}
		w.WriteHeader(err.status)
	}
	_ = json.NewEncoder(w).Encode(body) // It fails only when the client has gone.
}
