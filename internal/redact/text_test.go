package redact_test

import (
	"strings"
	"testing"

	"github.com/assent/assent/internal/redact"
)

func markedTexts() []string {
	return []string{
		"GET / HTTP/1.1\r\nHost: example.com\r\nAuthorization: token «abc»\r\n", `https://user:«x»@host`, `API_KEY=«abc»`,
		"db:\n  host: db.example.com\n  password: «letters»\n", `password = "«abc»"`, `The password: «hunter2». Try it`, `Sent Bearer «abc123def» to Ben`,
		`Use the key «KEY» now`, `**Password:** «PW»`, `Log in with password «PW»`, `The password is «PW».`, "Run `mysql -p«abc»` and wait", `deploy --password «hunter2»`, `Set TOKEN=«KEY» first`,
		"«" + skKey + "»", "Use `«" + skKey + "»` (or «" + ghKey + "»).", "<key>«" + skKey + "»</key>",
		"x «github_pat_" + body + "» «xoxb-1234-" + body + "» «AKIA" + "IOSFODNN7EXAMPLE» «AIza" + body + "» «" + jwt + "»",
		"assent connect «assent_" + strings.Repeat("A2", 26) + "»", "BOT_TOKEN=123456:«" + body + "»",
		pemBegin + "\n«" + pemLine + "»\r\n«/" + pemLine[1:] + "»\n«ab1=»\n" + pemEnd,
		`{"pem":"` + pemBegin + `\n«` + pemLine + `»\n` + pemEnd + `\n"}`,
		pemBegin + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\n«" + pemLine + "»\n" + pemEnd,
		pemBegin + "\n«" + pemLine + "»\npoweroff\n/sbin/reboot\n" + pemEnd,
		"API_KEY=[masked] PASSWORD=«abc»",

		``, `Invalid token: please sign in`, `Bearer of news`, `**JWT Bearer Grant**`, `token := &oauth2.Token{`, `token = next_value`, `password = read(f)`, `if password == other1234`, `password: string`,
		`Wrong password: try again`, `The password must have 8 characters`, "-----BEGIN CERTIFICATE-----\n" + pemLine, `mail ` + skKey + `@evil.com`,
	}
}

func TestText(t *testing.T) {
	for _, marked := range markedTexts() {
		checkMarked(t, marked, redact.Text)
		masked, _ := redact.Text(strings.NewReplacer("«", "", "»", "").Replace(marked))
		if again, count := redact.Text(masked); again != masked || count != 0 {
			t.Errorf("%q is masked again, as %q", masked, again)
		}
	}
}
