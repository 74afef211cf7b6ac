package redact_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/test/check"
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

// In the tables, «» encloses what is to be masked. «KEY» is a random key, and «PW» a password.
const (
	sampleKey      = "q8Zr2LmX9vB4nK7wT3yHd6Fs"
	samplePassword = "Tr0ub4dor9xQ"
)

var (
	anyMask = regexp.MustCompile(`\[masked(-\d+)?\]`)
	marks   = regexp.MustCompile(`(?s)«.*?»`)
)

// expect turns a marked text into the input, and the result with its masks unnumbered.
func expect(marked string) (input, masked string) {
	input = strings.NewReplacer("«KEY»", sampleKey, "«PW»", samplePassword, "«", "", "»", "").Replace(marked)
	return input, marks.ReplaceAllString(marked, redact.Mask)
}

func unnumbered(s string) string { return anyMask.ReplaceAllString(s, redact.Mask) }

// maskFields masks a call whose arguments are all strings.
func maskFields(t testing.TB, args map[string]string, files ...api.DiskFile) (masked map[string]string, count int) {
	t.Helper()
	data, err := json.Marshal(args, json.Deterministic(true))
	check.NoError(t, err)
	call, err := redact.Call("Bash", data, files)
	check.NoError(t, err)
	if err := json.Unmarshal(call.Args, &masked); err != nil {
		t.Fatalf("%s became %s: %v", data, call.Args, err)
	}
	return masked, call.Count
}

func maskCommand(t testing.TB, command string) (masked string, count int) {
	t.Helper()
	args, count := maskFields(t, map[string]string{"command": command})
	return args["command"], count
}

func maskFile(t testing.TB, path, content string, files ...api.DiskFile) (masked string, count int) {
	t.Helper()
	args, count := maskFields(t, map[string]string{"file_path": path, "content": content}, files...)
	return args["content"], count
}

func checkMarked(t *testing.T, marked string, mask func(string) (string, int)) {
	t.Helper()
	input, want := expect(marked)
	got, count := mask(input)
	if unnumbered(got) != want || (count == 0) != (got == input) {
		t.Errorf("%s\n got %s\nwant %s\nwith a count of %d", input, got, want, count)
	}
}
