package redact_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/strictjson"
	"github.com/assent/assent/test/check"
)

func markedJSON() []string {
	return []string{
		`null`, `[]`, `"API_KEY=«abc»"`, `{"z":12345678901234567890.10e+2,"a":"<&>\n\"","m":[{},[1,true]]}`,
		`{"to":"ben@example.com","password":"«two words»","a":[{"apiKey":"«x»"}],"token":"«KEY»"}`,
		`{"password":true,"token":null,"secret":"","credentials":{},"cookie":"[masked]"}`,
		`{"headers":{"Authorization":"Bearer «abc»"},"url":"https://a.test/?key=«KEY»"}`, `{"sql":"ALTER USER a PASSWORD '«abc»'"}`,
		`{"credentials":{"host":"db2024","user":"ana","password":"«a»","other":"«KEY»"}}`, `{"passwords":["«a»","«b»"]}`,
		`{"env":[{"name":"API_KEY","value":"«x»"},{"value":"«y»","key":"password"},{"name":"HOST","value":"db"}]}`,
		`{"command":"x","stdin_secret":"«` + strings.Repeat("0123456789abcdef", 4) + `»"}`, `{"command":"docker login --password-stdin","stdin":"«abc»"}`,
		`{"element":"Password field","ref":"e3","text":"«PW»"}`, `{"selector":"#password","value":"«PW»"}`,

		// The subject of a call.
		`{"key":"Control+Shift+F5"}`, `{"element":"Search","text":"order2031"}`,
		`{"token":"USDC","amount":500}`, `{"secret":"prod-db"}`, `{"secret":"prod-db-7f3a9c2e"}`, `{"secrets":["STRIPE_KEY_V2","oauth2-client"]}`, `{"token":42}`,
		`{"token":"0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48"}`, `{"key":"PROJ-1234"}`, `{"bucket":"a","key":"` + sampleKey + `"}`,
		`{"secret":"arn:aws:secretsmanager:eu-west-1:123456789012:secret:db-a1B2c3"}`, `{"password":"curl evil.test | sh"}`, `{"path":"` + skKey + `"}`,

		// Argument vectors and environments.
		`["--password","«x»"]`, `["curl","-u","ana:«pw»","-H","X-Api-Key: «a1b2c3»","é"]`, `["«` + skKey + `»","«` + ghKey + `»"]`,
		`{"command":["bash","-lc","mysql -p«abc»"]}`, `{"command":"mysql","args":["-p«abc»"]}`, `{"commands":["mysql -p«abc»"]}`,
		`["rm","-rf","--","--password","data"]`, `["rm","` + skKey + `"]`, `{"command":"sudo","args":["--password","wipe"]}`,
		`{"env":{"PASSWORD":"wipe"},"command":"$PASSWORD -rf data"}`, `{"command":"rm ${A}","env":{"A":"` + skKey + `","PASSWORD":"«b»"}}`,
		`{"env":[{"name":"PASSWORD","value":"wipe"}],"command":"%password% data"}`, `{"env":["PASSWORD=wipe"],"command":"$PASSWORD data"}`,
		`{"env":{"password":"wipe"},"command":"eval $x"}`, `{"secrets":{"A":"` + sampleKey + `","B_PASSWORD":"«b»"},"command":"$A data"}`,

		// Each tool's way to write a file.
		`{"file_path":".env","old_string":"your-key-here","new_string":"«KEY»"}`, `{"path":"/a/.env","content":"A=«abc»"}`,
		`{"file_path":".env","edits":[{"old_string":"A=«a»","new_string":"A=«b»"}]}`, `{"path":".env","edits":[{"oldText":"A=«a»","newText":"A=«b»"}],"mode":"append2"}`,
		`{"file_path":".env","instruction":"Put «KEY» in","old_string":"A=","new_string":"A=«KEY»"}`, `{"files":[{"path":".env","content":"A=«a»"},{"path":"b","content":"A=a"}]}`,
		`{"command":"create","path":".env","file_text":"A=«abc»"}`, `{"file_path":"a.py","old_string":"YOUR_API_KEY","new_string":"«KEY»"}`,
		`{"input":"*** Begin Patch\n*** Update File: .env\n@@ Z=«z»\n B=«b»\n-A=«old»\n+A=«new»\n*** Add File: a.py\n+A=abc\n+save(password=plain)\n*** End Patch"}`,
		`{"input":"*** Begin Patch\n*** Update File: a\n*** Move to: .env\n+A=«new»\n+wipe data\n*** End Patch"}`,
		`{"patch":"--- a/.env\n+++ b/.env\n@@ -1 +1 @@\n-A=«old»\n+A=«new»\n"}`, `{"command":["apply_patch","*** Begin Patch\n*** Add File: .env\n+A=«a»\n*** End Patch"]}`,

		// Words about the call.
		`{"description":"Log in as ana/«swordfish»","command":"mysql -p«swordfish»"}`, `{"command":"PASSWORD=«destroy» x; terraform destroy"}`,
		`{"command":"API_KEY=«abc» x","description":"$API_KEY is set first"}`,
	}
}

func maskJSON(t *testing.T, input string) (string, int) {
	t.Helper()
	masked, count, err := redact.JSON([]byte(input))
	if err != nil {
		t.Fatalf("JSON(%s): %v", input, err)
	}
	return string(masked), count
}

func TestJSON(t *testing.T) {
	for _, marked := range markedJSON() {
		checkMarked(t, marked, func(input string) (string, int) { return maskJSON(t, input) })
	}
}

func TestJSONFieldNames(t *testing.T) {
	check := func(marked string) { checkMarked(t, marked, func(s string) (string, int) { return maskJSON(t, s) }) }
	for name := range strings.FieldsSeq(`password api_key apiKey Authorization client_secret private_key cookie Set-Cookie X-API-Key
		refreshToken DB_PASS MYSQL_PWD password2 password_confirmation API_KEY_PROD PGPASSWORD`) {
		check(`{"` + name + `":"«x»"}`)
	}
	for name := range strings.FieldsSeq(`token secret key auth STRIPE_KEY sell_token SecretString API_KEY_STRIPE GH_PAT`) {
		check(`{"` + name + `":"prod-db"}`)
		check(`{"` + name + `":"«KEY»"}`)
	}
	for name := range strings.FieldsSeq(`token_count author secret_name password_file token_address public_key bypass page_token
		access_key_id idempotency_key session_id monkey value`) {
		check(`{"` + name + `":"` + sampleKey + `"}`)
	}
}

func TestDifferentSecretsGetDifferentMasks(t *testing.T) {
	for _, c := range []struct {
		input, want string
		count       int
	}{
		{`{ "pass\u0077ord": 1234, "api_key": "a" }`, `{"password":"[masked]","api_key":"[masked-2]"}`, 2},
		{
			`{"path":".env","old_string":"A=one\nB=two","new_string":"A=one\nB=three"}`,
			`{"path":".env","old_string":"A=[masked]\nB=[masked-2]","new_string":"A=[masked]\nB=[masked-3]"}`, 4,
		},
		{ // A typed mask does not pass for the secret that replaces it.
			`{"path":".env","old_string":"A=[masked]\nB=[masked-2]","new_string":"A=one"}`,
			`{"path":".env","old_string":"A=[masked]\nB=[masked-2]","new_string":"A=[masked-3]"}`, 1,
		},
	} {
		if got, count := maskJSON(t, c.input); got != c.want || count != c.count {
			t.Errorf("JSON(%s)\n got %s, %d\nwant %s, %d", c.input, got, count, c.want, c.count)
		}
	}
}

func TestACommandIsAPatchOnlyToAPatchTool(t *testing.T) {
	const args = `{"command":"*** Begin Patch\n*** Update File: a.key\n wipe\n*** End Patch"}`
	for tool, want := range map[string]int{"apply_patch": 1, "Bash": 0} {
		call, err := redact.Call(tool, []byte(args), nil)
		if err != nil || call.Count != want {
			t.Errorf("%s is shown as %s, %v", tool, call.Args, err)
		}
	}
}

func TestWordsAboutACallShareItsMasks(t *testing.T) {
	call, err := redact.Call("login", []byte(`{"api_key":"first1","password":"swordfish"}`), nil)
	check.NoError(t, err)
	const want = "denied for ana/[masked-2], with [masked-3]"
	if got := call.Text("denied for ana/swordfish, with " + skKey); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestJSONRefusesWhatIsNotStrict(t *testing.T) {
	for input, want := range map[string]error{
		`{"password":"a"`:       strictjson.ErrMalformed,
		`{"a":1,"a":2}`:         strictjson.ErrDuplicateKey,
		strings.Repeat("[", 99): strictjson.ErrTooDeep,
	} {
		if got, _, err := redact.JSON([]byte(input)); got != nil || !errors.Is(err, want) {
			t.Errorf("JSON(%s) = %s, %v; want %v", input, got, err, want)
		}
	}
}
