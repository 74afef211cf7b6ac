package audit_test

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/assent/assent/internal/audit"
	"github.com/assent/assent/test/check"
)

// sampleHead is that of testdata/export.jsonl. Heads are kept for years, so neither may ever change.
const sampleHead = "assent-head-28-1b829d07bf8a6b3c12dcb5b0d483662edd757aff3c7414aae2808ee11c3fe149"

func verifySample(text string) (audit.Report, error) {
	expected := audit.Expected{Heads: check.Must(audit.FindHeads(sampleHead)), Retention: day, Now: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)}
	return audit.Verify(audit.File(strings.NewReader(text)), expected)
}

func sample() string { return string(check.Must(os.ReadFile("testdata/export.jsonl"))) }

func TestAnExportVerifiesHoweverItWasSaved(t *testing.T) {
	windows := strings.ReplaceAll(sample(), "\n", "\r\n")
	for name, text := range map[string]string{
		"as written":       sample(),
		"with a mark":      "\ufeff" + windows,
		"by PowerShell":    check.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)),
		"with no last end": strings.TrimSpace(sample()),
		"with blank lines": "\n" + strings.ReplaceAll(sample(), "\n", " \n\n"),
	} {
		report, err := verifySample(text)
		if err != nil || report.Head.String() != sampleHead {
			t.Errorf("%s: got %v, %v", name, report.Head, err)
		}
	}
}

func TestAnAlarmThatRestsOnTheVerifiersClockSaysSo(t *testing.T) {
	behind := audit.Expected{Retention: day, Now: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)}
	_, err := audit.Verify(audit.File(strings.NewReader(sample())), behind)
	expectChange(t, err, "unless this machine's clock is behind: it says 2020-01-01")
}

func TestAFileThatIsNotAsWrittenNamesTheCause(t *testing.T) {
	whole := sample()
	lastLine := strings.LastIndex(whole, `{"head"`)
	replaced := func(old, with string) string { return strings.Replace(whole, old, with, 1) }
	for _, test := range []struct{ text, says string }{
		{whole[:lastLine], "without its last line"},
		{whole[:lastLine-20], "breaks off"},
		{whole + whole, "more after the head"},
		{replaced(`\"amount\":90}`, `\"amount\":9}`), "its call is not the one"},
		{replaced(`"decided_by":"Ana"`, `"decided_by":"Ben"`), "its decision is not the one"},
		{replaced(`"person":"Ana"`, `"person":"Ben"`), "does not match its hash"},
		{replaced(`"person":"Ana"`, `"person":"Ben","person":"Ana"`), "duplicate"},
		{replaced(`"person":"Ana"`, `"Person":"Ben","person":"Ana"`), "unknown"},
		{replaced(`"decided_by":"Ana"`, `"decided_by":"Ana","and by Ben":""`), "is empty"},
		{replaced(`{"entry":`, `{"format":"x","entry":`), "exactly one thing"},
	} {
		_, err := verifySample(test.text)
		expectChange(t, err, test.says)
	}
	_, withoutFirstLine, _ := strings.Cut(whole, "\n")
	for _, text := range []string{"", "\n", "SQLite format 3\x00", `{"items":[]}`, withoutFirstLine} {
		_, err := verifySample(text)
		check.ErrorIs(t, err, audit.ErrNotAnExport)
	}
}

func TestAnExportHasWhatWasShownButNoPrivateWords(t *testing.T) {
	eachScene(t, func(t *testing.T, s scene) {
		s.ask("rm old")
		s.Advance(2 * day)
		s.live()
		s.prune(day)
		file := s.export()
		check.Contains(t, string(file), `"args":"{\"amount\":90}"`, "Which café?", "Not <today>.")
		check.Equal(t, s.count(`requests WHERE question LIKE '%PRIVATE%' AND answer LIKE '%PRIVATE%'`), 1)
		check.Equal(t, bytes.Contains(file, []byte("PRIVATE")), false)
		check.Equal(t, s.expectIntact().Private, 1)
	})
}

func TestAHeadIsFoundAsPeoplePasteIt(t *testing.T) {
	for _, text := range []string{
		sampleHead, " " + sampleHead + "\r\n", "`" + sampleHead + "`.", strings.ToUpper(sampleHead), "\ufeff" + sampleHead,
		sampleHead[:40] + "\r\n  " + sampleHead[40:], sampleHead[:30] + "\u200b\u00a0" + sampleHead[30:],
		"Assent, [1 Jan 2027 at 00:10]:\n🔏 Audit head\n" + sampleHead + "\nCheck it with assent audit verify --head HEAD",
	} {
		heads, err := audit.FindHeads(text)
		if err != nil || len(heads) != 1 || heads[0].String() != sampleHead {
			t.Errorf("%q: got %v, %v", text, heads, err)
		}
	}
	check.Equal(t, len(check.Must(audit.FindHeads(sampleHead+"\n"+sampleHead))), 2)
	for text, noHead := range map[string]bool{
		"": true, "HEAD": true, sampleHead[len(sampleHead)-64:]: true,
		sampleHead[:60] + "…": false, sampleHead + "\n" + sampleHead[:60]: false, "assent-head-99999999999999999999-": false,
	} {
		if _, err := audit.FindHeads(text); err == nil || errors.Is(err, audit.ErrNoHead) != noHead {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
