package slacktest

import (
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// The names under which faults and Calls know the two requests that are no Web API methods.
const (
	ResponseURL = "response_url"
	UploadURL   = "upload_url"
)

// params are a call's arguments, with objects and arrays as JSON.
type params = map[string]string

// request is a call as it arrived.
type request struct {
	method      string
	id          string // the last part of a response_url or an upload_url
	bearer      string
	contentType string
	body        []byte
	isJSON      bool
	params      params
	unreadable  *refusal // why params could not be read, if so
}

// handler carries out a request, under the server's lock.
type handler func(request) (object, *refusal)

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", func(w http.ResponseWriter, r *http.Request) {
		s.serveCall(w, r, r.PathValue("method"), s.callMethod)
	})
	mux.HandleFunc("POST /respond/{id}", func(w http.ResponseWriter, r *http.Request) {
		s.serveCall(w, r, ResponseURL, s.respond)
	})
	mux.HandleFunc("POST /upload/{id}", func(w http.ResponseWriter, r *http.Request) {
		s.serveCall(w, r, UploadURL, s.upload)
	})
	mux.HandleFunc("GET /link", s.serveSocket)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", s.now().UTC().Format(http.TimeFormat))
		if s.addWorker() {
			defer s.workers.Done()
			mux.ServeHTTP(w, r)
		}
	})
}

// addWorker makes Close wait for one more goroutine. It reports false if that is too late.
func (s *Server) addWorker() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isClosed() {
		return false
	}
	s.workers.Add(1)
	return true
}

// serveCall records a call, holds it if asked to, carries it out and answers it.
func (s *Server) serveCall(w http.ResponseWriter, r *http.Request, method string, handle handler) {
	req, err := readRequest(r, method)
	if err != nil {
		return // The client gave up halfway.
	}
	call := &Call{Method: method, Path: r.URL.Path, Params: req.params, At: s.now()}
	s.mu.Lock()
	s.calls = append(s.calls, call)
	hold := s.takeFault(method, true)
	s.unlockAndNotify()

	if hold != nil {
		select {
		case <-hold.released:
		case <-s.closed:
			panic(http.ErrAbortHandler)
		}
	}

	s.mu.Lock()
	answer := s.answer(req, handle)
	call.Done = true
	call.Status = answer.status
	call.Error = stringAt(answer.body, "error")
	scopes := strings.Join(s.scopes, ",")
	s.unlockAndNotify()

	if answer.status == 0 {
		panic(http.ErrAbortHandler) // net/http cuts the connection.
	}
	if answer.body == nil {
		http.Error(w, http.StatusText(answer.status), answer.status)
		return
	}
	if req.token() == BotToken {
		w.Header().Set("X-OAuth-Scopes", scopes)
	}
	if answer.status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", strconv.Itoa(answer.retryAfter))
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(answer.status)
	_, _ = w.Write(encode(answer.body))
}

// response is what a call gets back. With a status of 0 it gets nothing.
type response struct {
	status     int
	body       object
	retryAfter int // in seconds
}

// answer carries out a request, unless a fault or a rate limit comes first.
func (s *Server) answer(req request, handle handler) response {
	if s.down {
		return response{status: http.StatusServiceUnavailable}
	}
	if f := s.takeFault(req.method, false); f != nil {
		if f.afterEffect {
			s.carryOut(req, handle)
		}
		return f.response
	}
	if wait := s.countAgainstRate(req); wait > 0 {
		return rateLimited(wait)
	}
	return s.carryOut(req, handle)
}

func (s *Server) carryOut(req request, handle handler) response {
	body, refused := handle(req)
	if refused == nil {
		body["ok"] = true
		return response{status: http.StatusOK, body: body}
	}
	if refused.malformed {
		s.recordViolation(req.method, refused)
	}
	return refusalResponse(req.method, refused)
}

// refusalResponse gives a refusal its status: the Web API fails with 200, and the two URLs do not.
func refusalResponse(method string, refused *refusal) response {
	status := http.StatusOK
	if method == ResponseURL || method == UploadURL {
		status = http.StatusNotFound
		if refused.malformed {
			status = http.StatusBadRequest
		}
	}
	return response{status: status, body: refused.body()}
}

func readRequest(r *http.Request, method string) (request, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return request{}, err
	}
	req := request{method: method, id: r.PathValue("id"), contentType: r.Header.Get("Content-Type"), body: body}
	if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		req.bearer = token
	}
	if method == UploadURL {
		return req, nil
	}
	mediaType, _, _ := mime.ParseMediaType(req.contentType)
	req.isJSON = mediaType == "application/json" && len(body) > 0
	if req.isJSON {
		req.params, req.unreadable = jsonParams(body)
	} else {
		req.params, req.unreadable = formParams(body, r.URL.Query())
	}
	return req, nil
}

// token is the request's token. Slack reads none from a JSON body or from the address.
func (r request) token() string {
	if r.bearer != "" || r.isJSON {
		return r.bearer
	}
	return r.params["token"]
}

func formParams(body []byte, query url.Values) (params, *refusal) {
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return nil, malformed("invalid_form_data", "%v", err)
	}
	query.Del("token")
	p := params{}
	for _, values := range []url.Values{query, form} {
		for key := range values {
			p[key] = values.Get(key)
		}
	}
	return p, nil
}

func jsonParams(body []byte) (params, *refusal) {
	var fields object
	if err := json.Unmarshal(body, &fields); err != nil {
		return nil, malformed("invalid_json", "%v", err)
	}
	p := params{}
	for key, value := range fields {
		switch value := value.(type) {
		case nil: // Null counts as absent.
		case string:
			p[key] = value
		default:
			if key == "ts" || key == "thread_ts" {
				return nil, malformed("invalid_arguments", "%s must be a string", key)
			}
			p[key] = string(encode(value))
		}
	}
	return p, nil
}

func isTrue(value string) bool  { return value == "true" || value == "1" }
func isFalse(value string) bool { return value == "false" || value == "0" }
