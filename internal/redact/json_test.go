package redact_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/strictjson"
)

func markedJSON() []string {
	return []string{
		`null`, `[]`, `"TOKEN=«abc»"`, `{"z":12345678901234567890.10e+2,"a":"<&>\n\"","m":[{},[1,true]]}`,
		`{"to":"ben@example.com","password":"«two words; $x»","a":[{"apiKey":"«x»"}]}`,
		`{"command":"curl -H \"Authorization: Bearer «s3cr3t-t0ken»\" https://api.example.com/x"}`,
		`{"password":true,"token":null,"secret":"","credentials":{},"cookie":"[masked]"}`,
		`["--password","«x»"]`, `["curl","-u","ana:«pw»","-H","X-Token: «a1b2c3»","é"]`, `["«` + skKey + `»","«` + ghKey + `»"]`,
		`["rm","-rf","--","--password","data"]`, `["rm","` + skKey + `"]`, `{"command":"sudo","args":["--token","rm"]}`,
		`{"env":[{"name":"API_KEY","value":"«x»"},{"value":"«y»","key":"token"},{"name":"HOST","value":"db"}]}`,
		`{"env":{"TOKEN":"rm"},"command":"$TOKEN -rf data"}`,
		`{"command":"x ${A}","env":{"A":"` + skKey + `","TOKEN":"«b»"}}`,
		`{"env":[{"name":"TOKEN","value":"wipe"}],"command":"%token% data"}`,
		`{"env":["TOKEN=wipe"],"command":"$TOKEN data"}`,
		`{"env":{"token":"wipe"},"command":"eval $x","password":"«abc»"}`,
		`{"secrets":{"A":"wipe","B_TOKEN":"«b»"},"command":"$A data"}`,
	}
}

func TestJSON(t *testing.T) {
	for _, marked := range markedJSON() {
		input, want, wantCount := expect(marked)
		checkJSON(t, input, want, wantCount)
	}
	checkJSON(t, `{ "pass\u0077ord": 1234, "credentials": {"a": [1]} }`, `{"password":"[masked]","credentials":"[masked]"}`, 2)
}

func TestJSONFieldNames(t *testing.T) {
	for name := range strings.FieldsSeq(`password token api_key apiKey Authorization client_secret private_key cookie
		Set-Cookie X-API-Key refreshToken DB_PASS MYSQL_PWD password2 password_confirmation SecretString SECRET_KEY_BASE`) {
		checkJSON(t, `{"`+name+`":"x"}`, `{"`+name+`":"[masked]"}`, 1)
	}
	for name := range strings.FieldsSeq(`max_tokens token_count key author secret_name password_file token_address tokens
		public_key pwd bypass sell_token page_token access_key_id auth monkey value`) {
		checkJSON(t, `{"`+name+`":"x"}`, `{"`+name+`":"x"}`, 0)
	}
}

func checkJSON(t *testing.T, input, want string, wantCount int) {
	t.Helper()
	got, count, err := redact.JSON([]byte(input))
	if string(got) != want || count != wantCount || err != nil {
		t.Errorf("JSON(%s)\n got %s, %d, %v\nwant %s, %d", input, got, count, err, want, wantCount)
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
