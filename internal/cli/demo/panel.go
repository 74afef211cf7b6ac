package demo

import (
	_ "embed"
	"encoding/json"
	"html/template"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/web/inbox"
)

var (
	//go:embed panel/panel.html
	panelHTML string
	//go:embed panel/panel.js
	panelScript string
	//go:embed panel/panel.css
	panelStyle string
)

func (s *story) addPanel(in *inbox.Inbox) {
	in.SetPanel(inbox.Panel{HTML: template.HTML(panelHTML), Script: panelScript, Style: panelStyle})
	in.Handle("GET /demo", func(w http.ResponseWriter, _ *http.Request, _ approval.Token) error { return reply(w, s.view()) })
	in.Handle("POST /demo/play", s.handlePlay)
	in.Handle("POST /demo/tap", s.handleTap)
	in.Handle("POST /demo/reply", func(_ http.ResponseWriter, r *http.Request, _ approval.Token) error {
		return s.group.reply(r.PostForm.Get("member"), r.PostForm.Get("text"))
	})
}

func reply(w http.ResponseWriter, body any) error {
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(body)
}

func (s *story) handlePlay(_ http.ResponseWriter, r *http.Request, _ approval.Token) error {
	scene, sceneErr := strconv.Atoi(r.PostForm.Get("scene"))
	after, afterErr := strconv.Atoi(r.PostForm.Get("after"))
	exists := sceneErr == nil && afterErr == nil && scene >= 0 && scene < len(s.scenes)
	if !exists {
		return approval.Refuse(api.CodeInvalid, "The demo has no such step. Reload the page.")
	}
	s.play(scene, after)
	return nil
}

func (s *story) handleTap(w http.ResponseWriter, r *http.Request, _ approval.Token) error {
	member := r.PostForm.Get("member")
	messageID, _ := strconv.ParseInt(r.PostForm.Get("message"), 10, 64) // no message has the id 0
	toast, err := s.group.tap(r.Context(), member, messageID, r.PostForm.Get("button"))
	if err != nil {
		return err
	}
	s.update(func(t *take) { t.refused = t.refused || member != ana })
	return reply(w, toast.Text)
}

// view is all that the panel shows.
type view struct {
	Take      int    `json:"take"`
	Scene     int    `json:"scene"`
	Scenes    int    `json:"scenes"`
	Stage     string `json:"stage"` // waiting, done or failed
	RequestID string `json:"request"`
	Title     string `json:"title"`
	Guide     string `json:"guide"`
	// TakesReply says that the request can be edited, which in the chat takes a typed reply.
	TakesReply bool `json:"takes_reply"`

	Chat  []bubble `json:"chat"`
	Files []file   `json:"files"`
}

type file struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

func (s *story) view() view {
	t := s.current()
	sc := s.scenes[t.scene]
	v := view{
		Take: t.number, Scene: t.scene, Scenes: len(s.scenes), Stage: "waiting", RequestID: t.requestID,
		Title: sc.title, Guide: sc.guide, TakesReply: t.editable && !t.over, Chat: s.group.bubbles(), Files: []file{},
	}
	switch {
	case t.failure != nil:
		v.Stage, v.Guide = "failed", "The agent was told: “"+t.failure.Error()+"”"
	case t.over && sc.quotesGate:
		v.Stage, v.Guide = "done", "The agent was told: “"+t.told+"” "+sc.success
	case t.over:
		v.Stage, v.Guide = "done", sc.success
	case t.refused && sc.afterRefusal != "":
		v.Guide = sc.afterRefusal
	}
	for _, sc := range s.scenes {
		if text, err := os.ReadFile(filepath.Join(s.folder, sc.file)); err == nil {
			v.Files = append(v.Files, file{Name: sc.file, Text: string(text)})
		}
	}
	return v
}
