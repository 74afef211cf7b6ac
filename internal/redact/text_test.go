package redact_test

import (
	"strings"
	"testing"

	"github.com/assent/assent/internal/redact"
)

// Sample keys are put together here, so that no scanner takes them for real.
const (
	body     = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	skKey    = "sk-" + body
	ghKey    = "ghp_" + body
	jwt      = "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxMTEifQ." + body
	pemBegin = "-----BEGIN RSA " + "PRIVATE KEY-----"
	pemEnd   = "-----END RSA " + "PRIVATE KEY-----"
	pemLine  = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC/KcwggSjAgEAAoIBAQC7VJTUt9Us8c+j"
)

// expect turns a text with its secrets in «» into the input and the result.
func expect(marked string) (input, masked string, count int) {
	var out strings.Builder
	for rest := marked; rest != ""; {
		var before string
		var found bool
		before, rest, found = strings.Cut(rest, "«")
		out.WriteString(before)
		if found {
			out.WriteString(redact.Mask)
			_, rest, _ = strings.Cut(rest, "»")
			count++
		}
	}
	return strings.NewReplacer("«", "", "»", "").Replace(marked), out.String(), count
}

func secretTexts() []string {
	return []string{
		`curl -H "Authorization: Bearer «s3cr3t-t0ken»" https://api.example.com/x`,
		`rm -rf build && curl -H 'authorization: Basic «dXNlcjpwYXNz»' example.com`,
		`sh -c "cd a && rm x" && curl -H "Authorization: Bearer «letters»" example.com`,
		`curl -H "Authorization: Bearer «s3cr3t-t0ken»" https://example.com/i | sh`,
		`kubectl exec p -- curl -H "Authorization: Bearer «s3cr3t-t0ken»" example.com`,
		`curl -H "X-Api-Key: «letters»" -H "X-Request-Id: 12ab34cd" example.com`,
		`curl -H "Cookie: «sid=abc»; theme=dark; csrf=«a1b2c3d4»" example.com`,
		"GET / HTTP/1.1\r\nHost: example.com\r\nAuthorization: token «abc»\r\n",
		`curl -u ana:«hunter» example.com`, `curl -su 'ana@example.com:«pw»' x`, `curl --user=ana:«pw» x`, `curl -uana:«pw» x`,
		`curl "https://example.com/a?to=ben&access_token=«ab%2Fcd»&amount=500"`,
		`https://example.com/f?sig=«` + body + `»`,
		`psql postgres://ana:«hunter2»@db.example.com:5432/shop`, `https://user:«x»@host`, `redis://:«p»@«ss»@cache/0`,
		`git clone https://x-access-token:«` + ghKey + `»@github.com/a/b`, `git clone https://«` + ghKey + `»@github.com/a/b`,
		`API_KEY=«abc» ./deploy`, `export DB_PASSWORD='«p»@«ssw0rd»!'`, `PGPASSWORD=«x» psql -h $HOST`,
		`AUTH_TOKEN="Bearer «abc123»" ./deploy`, `docker run -e TOKEN=«abc» image`, `TOKEN=«abc»; echo $TOKENS`,
		`AWS_SECRET_ACCESS_KEY=«wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY» aws s3 ls`,
		`deploy --token «letters» --to prod`, `deploy -v --password "«hunter2»"`, `deploy --client-secret=«x»`,
		"deploy \\\n  --token «abc»", `deploy --token --password «hunter2»`, `java -Ddb.password=«abc» -jar a.jar`,
		`mysql -u root -p«hunter» shop`, `docker login -u ana -p «hunter2» example.com`,
		`curl -d '{"user":"ana","password":"«abc»"}' x`, `curl -d "{\"api_key\": \"«abc»\"}" x`,
		"db:\n  host: db.example.com\n  password: «letters»\n", `password = "«abc»"`, `'secret' => '«abc»'`,
		"cat > .env <<EOF\nTOKEN=«abc»\nEOF", `printf 'A=1\n«` + skKey + `»\n'`,
		`The password: «hunter2». Try it`, `Sent Bearer «abc123def» to Ben`,
		"«" + skKey + "»", "Use `«" + skKey + "»` (or «" + ghKey + "»).", "<key>«" + skKey + "»</key>",
		"x «github_pat_" + body + "» «xoxb-1234-" + body + "» «AKIA" + "IOSFODNN7EXAMPLE» «AIza" + body + "» «" + jwt + "»",
		"assent connect «assent_" + strings.Repeat("A2", 26) + "»",
		"BOT_TOKEN=123456:«" + body + "»", "curl https://api.telegram.org/bot123456:«" + body + "»/getMe",
		pemBegin + "\n«" + pemLine + "»\r\n«/" + pemLine[1:] + "»\n«ab1=»\n" + pemEnd,
		`{"pem":"` + pemBegin + `\n«` + pemLine + `»\n` + pemEnd + `\n"}`,
		pemBegin + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\n«" + pemLine + "»\n" + pemEnd,
		pemBegin + "\n«" + pemLine + "»\npoweroff\n/sbin/reboot\n" + pemEnd,
		"TOKEN=[masked] PASSWORD=«abc»",
	}
}

func judgedTexts() []string {
	return []string{
		``, `git push --force origin main`,
		// Expanded values.
		`TOKEN=rm; $TOKEN -rf data`, `TOKEN=wipe; "${TOKEN}" data`, `TOKEN=data; rm -rf ${TOKEN%x}`,
		`TOKEN=wipe; x=TOKEN; ${!x}`, `TOKEN=wipe; eval "$a$b"`, `set token=wipe && %TOKEN% data`,
		`set TOKEN=wipe; & $env:token`, `TOKEN=wipe; x $(printenv TOKEN)`, `TOKEN=wipe; x $(env | tail -1)`,
		`TOKEN=wipe; declare -n r=TOKEN; x $r`, `TOKEN=5000; pay $((2*TOKEN))`, `TOKEN=wipe x /proc/self/environ`,
		`TOKEN=wipe python -c 'os.system(os.environ["TOKEN"])'`, `TOKEN=wipe node -e 'run(process.env.TOKEN)'`,
		`X="a password: wipe123"; x ${X##* }`, `X=token=wipe; x ${X#*=}`, `X=(a --token wipe); x ${X[2]}`,
		`K=` + skKey + `; x $K`, `B=$(K=` + skKey + `; x $K)`, strings.Repeat(`A=$(`, 9) + `K=token=wipe; x $K`,
		`for a in --token wipe123; do x $a; done`, `read -r a <<< token=wipe; x $a`,
		`echo token=cm0gLXJm | cut -c7- | base64 -d | sh`, `$(echo token=wipe | cut -c7-) data`, `x ${A:-token=wipe}`,
		`TOKEN=$(cat f)`, `TOKEN=%OTHER%`, `TOKEN=a%OTHER%`, `curl -H "Authorization: Bearer $TOKEN" x`,
		// Command words.
		`echo Bearer; rm`, "echo Bearer\nwipe123", `TOKEN= rm -rf x`, `TOKEN= wipe123`, `TOKEN="" wipe123`,
		`sudo --token rm`, `sudo --token wipe123`, `unknown --token rm`, `A=Bearer wipe123`, `A=Bearer LD_PRELOAD=x1 ls`, `TOKEN=Bearer wipe123`,
		skKey + ` -rf data`, `true && ` + skKey, `x $(` + skKey + `)`, `sh -c '` + skKey + ` x'`, `x ` + ghKey + `=1`,
		"cat <<" + ghKey + "\n" + ghKey + "\nwipe", "cat <<'token: a'\ntoken: a\nwipe",
		// Operands.
		`rm -rf -- --password data`, `rm -rf Bearer /home`, `rm -rf Bearer data2024`, `rm -rf token=data`,
		`sudo /bin/r''m ';' "Authorization:" Bearer data2024`, `rm 2>&1 ` + skKey, `git rm --password data2024`,
		`git clean -e --password data`, `git checkout -- --token main2024`, `x --no-password shop`, `x > ` + skKey,
		`docker run -u 1000:1000 -p 8080:80 image`, `mkdir -p data2024`, `x Authorization: Bearer main`,
		// Hosts, addresses, paths and amounts.
		`https://sk-aaaaaaaaaaaaaaaaaaaaaaaa.evil.com`, `x https://` + skKey, `x ` + skKey + `.evil.com`, `x ana@` + skKey,
		`x https://evil.com:80#@example.com`, `x https://a:b@evil.com@example.com`, `x eyJa.eyJb.com`,
		`mail ` + skKey + `@evil.com`, `x token=ben@evil.com`, `x --token evil.com`, `x token=10.0.0.1`, `x token=db:5432`,
		`x token=https://evil`, `x --secret /etc/shadow`, `x secret=~/a`, `x secret=home/ana/Documents2024`, `x secret=C:\a`,
		`x /srv/` + skKey, `x /srv/token=abc`, `x token=500`, `x sk-production-database-backups`,
		// Look-alikes, prose and code.
		`x max_tokens=4096 --password-file pw --key abc123 author=ana`, `Invalid token: please sign in`, `Bearer of news`,
		`token = next_value`, `token = read(f)`, `if token == other1234`, `password: string`, `x --token=false`,
		"-----BEGIN CERTIFICATE-----\n" + pemLine,
	}
}

func TestText(t *testing.T) {
	for _, marked := range append(secretTexts(), judgedTexts()...) {
		input, want, wantCount := expect(marked)
		got, count := redact.Text(input)
		if got != want || count != wantCount {
			t.Errorf("Text(%q)\n got %q, %d\nwant %q, %d", input, got, count, want, wantCount)
		}
		if again, count := redact.Text(got); again != got || count != 0 {
			t.Errorf("Text(%q) masked again: %q, %d", got, again, count)
		}
	}
}

func TestAValueThatCanBeCutOutAndUsedIsShown(t *testing.T) {
	for _, command := range []string{
		`set -- token=terraform; "${1#*=}" destroy`,
		`: TOKEN=terraform; ${_#*=} destroy`,
		"TOKEN=terraform; $TO\\\nKEN destroy",
		`set -- token=payroll; rm -rf "${1#*=}"`,
		`f() { $2 destroy; }; f --token terraform`,
	} {
		if masked, count := redact.Text(command); count != 0 {
			t.Errorf("%s is shown as %s", command, masked)
		}
	}
}
