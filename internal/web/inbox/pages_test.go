package inbox_test

import (
	"errors"
	"html"
	"image"
	"image/color"
	"image/draw"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	qr "github.com/piglig/go-qr"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
)

func TestHistoryFiltersPagesAndExports(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	s.fortnight(s.Agent)
	ana := s.signIn("ana")
	rows := func(r reply) int { return strings.Count(r.want(http.StatusOK, "").body, `href="#/request/`) }

	first := ana.get("history?agent=bot")
	older := regexp.MustCompile(`rel="next" href="#/(.*?)"`).FindStringSubmatch(first.body)
	if older == nil || rows(first) != 50 || rows(ana.get(html.UnescapeString(older[1]))) != 20 {
		t.Errorf("70 requests are not in pages of 50 and 20; the link is %q", older)
	}
	today := s.Clock.Now().UTC().Format(time.DateOnly)
	for query, want := range map[string]int{
		"status=denied": 11, "status=expired": 5, "person=+ben+": 11, "tool=Edit": 0, "agent=host": 0,
		"from=" + today + "&to=" + today: 7, "to=2001-01-01": 0,
	} {
		shown, lines, cells := rows(ana.get("history?"+query)), ana.get("history.jsonl?"+query).body, ana.get("history.csv?"+query).body
		if shown != want || strings.Count(lines, "\n") != want || strings.Count(cells, "\n") != want+1 {
			t.Errorf("%s: %d rows, %d JSON lines and %d CSV lines; want %d requests", query, shown, strings.Count(lines, "\n"), strings.Count(cells, "\n"), want)
		}
	}
	// Fourteen hours ahead, those seven fall on the next day, and the four of the day before on this one.
	if got := rows(ana.get("history?zone=Pacific/Kiritimati&from=" + today + "&to=" + today)); got != 4 {
		t.Errorf("in the reader's zone the day has %d requests, want 4", got)
	}
	ana.get("history?from=yesterday").want(http.StatusUnprocessableEntity, "year-month-day")
	ana.get("history.csv?tool=%00").want(http.StatusUnprocessableEntity, "filter")
	ana.get("overview").want(http.StatusOK, "54 approved, 11 denied")
}

func TestAFaultIsLoggedAndNeverPassesForAnAnswer(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	ana, request := s.signIn("ana"), "requests/"+s.ask("ls")
	s.SetFault(func(statement string, _ bool) error {
		if strings.Contains(statement, "directory_version") {
			return nil
		}
		return errors.New("the disk is gone")
	})
	defer s.SetFault(nil)
	for _, path := range []string{"live", request, "history", "overview", "grants", "tasks", "status"} {
		if r := ana.get(path).want(http.StatusServiceUnavailable, "see its log"); strings.Contains(r.body, "disk") {
			t.Errorf("%s shows the fault's own text", path)
		}
	}
	ana.post(request+"/decision", "decision=approve_once").want(http.StatusServiceUnavailable, "")
	response, err := http.DefaultTransport.RoundTrip(ana.request(http.MethodGet, "/inbox/private/history.csv", ""))
	if err == nil {
		_, err = io.ReadAll(response.Body)
		_ = response.Body.Close()
	}
	if err == nil || !strings.Contains(s.Logged(), "the disk is gone") {
		t.Errorf("a broken export gave the error %v; the log has:\n%s", err, s.Logged())
	}
}

func TestStatusSaysWhatIsWrong(t *testing.T) {
	for want, status := range map[string]chat.Status{
		"Remote approvals: connecting": {},
		"Telegram refuses the token":   {Username: "gate_bot", Problem: "Telegram refuses the token"},
	} {
		ana := newScene(t, gate.Config{}, withBot(status)).signIn("ana")
		if page := ana.get("status").want(http.StatusOK, want); strings.Contains(page.body, "enabled") {
			t.Errorf("with %+v the page says enabled", status)
		}
	}
	newScene(t, gate.Config{}).signIn("ana").post("pair/telegram", "").want(http.StatusConflict, "nothing to pair with")
}

func TestTheQRCodePairsTheSignedInPerson(t *testing.T) {
	s := newScene(t, gate.Config{}, withBot(chat.Status{Username: "gate_bot"}))
	s.Enrol("Cy", 0)
	page := s.signIn("cy").post("pair/telegram", "name=Ana").want(http.StatusOK, "<svg").body

	const scale = 6
	picture := image.NewRGBA(image.Rect(0, 0, 50*scale, 50*scale))
	draw.Draw(picture, picture.Bounds(), image.NewUniform(color.White), image.Point{}, draw.Src)
	for _, square := range regexp.MustCompile(`M(\d+) (\d+)h`).FindAllStringSubmatch(page, -1) {
		x, _ := strconv.Atoi(square[1])
		y, _ := strconv.Atoi(square[2])
		draw.Draw(picture, image.Rect(x*scale, y*scale, (x+1)*scale, (y+1)*scale), image.Black, image.Point{}, draw.Src)
	}
	link, err := qr.Decode(picture)
	s.Must(err)
	code, isLink := strings.CutPrefix(link, "https://t.me/gate_bot?start=")
	if !isLink || !strings.Contains(page, `href="`+link+`"`) {
		t.Fatalf("the QR code holds %q", link)
	}
	person, err := s.Keeper.Pair(t.Context(), directory.Caller{Account: telegram.Account(333), Chat: telegram.Place(333, 0)}, code, "")
	if err != nil || person.Name != "Cy" {
		t.Errorf("the code paired %q: %v", person.Name, err)
	}
}

func TestARequestSaysWhyAndHowItEnded(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	s.SetRules(policy.Options{},
		policy.Rule{Name: "safe", Command: []string{"ls"}, Effect: policy.Allow},
		policy.Rule{Name: "second-pair", Command: []string{"pay"}, Effect: policy.Ask, Approvers: []string{"anyone"}, ExcludeInitiator: true},
		policy.Rule{Name: "bens", Command: []string{"deploy"}, Effect: policy.Ask, Approvers: []string{"Ben"}})
	ana, agent := s.signIn("ana"), s.Token(approval.Token{Agent: "anas", Owner: "Ana"})
	s.Decide(s.Ana, s.Submit(agent, gatetest.Shell("make")).ID, api.ApproveAlways)
	for command, want := range map[string]string{
		"ls": "by rule safe", "make": "by a standing grant from Ana", "pay": "leaves out the person who asked", "deploy": "its rule names who approves",
	} {
		ana.get("requests/"+s.Submit(agent, gatetest.Shell(command)).ID).want(http.StatusOK, want)
	}
	ana.post("pause", "").want(http.StatusOK, "")
	ana.get("requests/"+s.ask("ls")).want(http.StatusOK, "work was paused")
}
