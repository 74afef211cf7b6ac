package inbox

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A browser cannot tell the gate from a program that takes its port later. So each page is served
// with a key of its own, which only the gate can derive again, and seals every call with it. Such
// a program can then neither read a call nor answer one. static/sealed.js is the other end.

const (
	pageHeader = "Assent-Page" // the id from which the page's key is derived
	// maxSealed is well above maxBody, so that a form which is too long gets a refusal that the page believes.
	maxSealed = 1 << 20
	maxFrame  = 64 << 10
)

// sealedCall is an HTTP request to a private route, as a page seals it.
type sealedCall struct {
	ID     string `json:"id"` // random; it binds the answer to this call
	Method string `json:"method"`
	Path   string `json:"path"` // below /inbox/private/, with its query
	Key    string `json:"key"`
	Stamp  string `json:"stamp"`
	Form   string `json:"form"`
}

func (in *Inbox) pageKey(pageID string) []byte {
	mac := hmac.New(sha256.New, []byte(in.pageSecret))
	mac.Write([]byte(pageID))
	return mac.Sum(nil)
}

func (in *Inbox) pageCipher(pageID string) (cipher.AEAD, error) {
	block, err := aes.NewCipher(in.pageKey(pageID))
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// serveSealed opens a call, routes it as any other request, and seals the answer. The seal is no
// credential, since anyone can load a page.
func (in *Inbox) serveSealed(w http.ResponseWriter, r *http.Request) {
	const unreadable = "This gate did not serve that page. Reload it."
	aead, err := in.pageCipher(r.Header.Get(pageHeader))
	if err != nil {
		in.logFault(r, err)
		http.Error(w, "The gate cannot encrypt. See its log.", http.StatusInternalServerError)
		return
	}
	call, err := openCall(aead, http.MaxBytesReader(w, r.Body, maxSealed))
	if err != nil {
		http.Error(w, unreadable, http.StatusBadRequest)
		return
	}
	inner, err := call.request(r)
	if err != nil {
		http.Error(w, unreadable, http.StatusBadRequest)
		return
	}
	answer := &sealedWriter{outer: w, aead: aead, callID: call.ID, answerID: rand.Text(), header: http.Header{}}
	in.mux.ServeHTTP(answer, inner)
	answer.finish()
}

func openCall(aead cipher.AEAD, body io.Reader) (sealedCall, error) {
	var call sealedCall
	sealed, err := io.ReadAll(body)
	if err != nil {
		return call, err
	}
	plain, err := aead.Open(nil, nil, sealed, []byte("call"))
	if err != nil {
		return call, err
	}
	err = json.Unmarshal(plain, &call)
	return call, err
}

// request is the call, with the cookies, host and origin of the request that carried it.
func (c sealedCall) request(outer *http.Request) (*http.Request, error) {
	address, err := url.Parse(private + "/" + c.Path)
	if err != nil {
		return nil, err
	}
	r := outer.Clone(outer.Context())
	r.Method = c.Method
	r.URL = address
	r.Body = io.NopCloser(strings.NewReader(c.Form))
	r.ContentLength = int64(len(c.Form))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	r.Header.Set(keyHeader, c.Key)
	r.Header.Set(stampHeader, c.Stamp)
	return r, nil
}

// sealedWriter sends an answer as server-sent events, one for each frame: the answer's id, a space,
// and the sealed bytes. The first frame holds the status and the headers, and an empty one marks the
// end. Each is bound to its call, its answer and its place.
type sealedWriter struct {
	outer  http.ResponseWriter
	aead   cipher.AEAD
	callID string
	// answerID is random. A call can be delivered twice, and the frames of its answers must not mix.
	answerID string
	header   http.Header
	frames   int // how many have been sent
}

func (s *sealedWriter) Header() http.Header { return s.header }

func (s *sealedWriter) WriteHeader(status int) {
	if s.frames > 0 {
		return
	}
	outer := s.outer.Header()
	outer.Set("Content-Type", "text/event-stream")
	outer.Set("X-Accel-Buffering", "no")
	outer["Set-Cookie"] = s.header["Set-Cookie"]
	head, _ := json.Marshal(map[string]any{ // a number and a string always encode
		"status":  status,
		"headers": map[string]string{"Content-Disposition": s.header.Get("Content-Disposition")},
	})
	_ = s.send(head) // if the page has gone, the next write says so
}

func (s *sealedWriter) Write(data []byte) (int, error) {
	s.WriteHeader(http.StatusOK)
	written := 0
	for piece := range slices.Chunk(data, maxFrame) {
		if err := s.send(piece); err != nil {
			return written, err
		}
		written += len(piece)
	}
	return written, nil
}

// FlushError is what http.ResponseController calls.
func (s *sealedWriter) FlushError() error {
	s.WriteHeader(http.StatusOK)
	return http.NewResponseController(s.outer).Flush()
}

func (s *sealedWriter) finish() {
	s.WriteHeader(http.StatusOK)
	_ = s.send(nil) // without it, the page takes the answer for broken
}

func (s *sealedWriter) send(plain []byte) error {
	place := fmt.Appendf(nil, "answer %s %s %d", s.callID, s.answerID, s.frames)
	s.frames++
	sealed := s.aead.Seal(nil, nil, plain, place)
	_, err := fmt.Fprintf(s.outer, "data: %s %s\n\n", s.answerID, base64.StdEncoding.EncodeToString(sealed))
	return err
}
