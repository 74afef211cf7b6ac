package compat

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"log/slog"
	"os"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/core"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

// firstKey is a grant's scope_key as v0.1.0 made it.
func firstKey(secret []byte, parts []string) string {
	if len(parts) == 0 {
		return ""
	}
	mac := hmac.New(sha256.New, secret)
	for _, part := range parts {
		mac.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		mac.Write([]byte(part))
	}
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func TestTheFirstReleasesGrantsCoverWhatTheyDidUnlessThatWasTooWide(t *testing.T) {
	const cwd = "/srv/shop"
	grants := []struct {
		tool, kind string
		key        []string
		covers     map[string]bool
	}{
		{"Bash", "command", []string{`{"command":"make","timeout":5}`, cwd}, map[string]bool{
			`{"command":"make","description":"Build","timeout":5}`: true, `{"command":"make all","timeout":5}`: false,
		}},
		{"exec_command", "call", []string{`{"cmd":"make","yield_time_ms":5}`, cwd}, map[string]bool{`{"cmd":"make","yield_time_ms":5}`: true}},
		{"Read", "files", []string{cwd}, map[string]bool{`{"file_path":"a.go"}`: true, `{"file_path":".env"}`: false}},
		{"WebSearch", "tool", nil, map[string]bool{`{"query":"go generics"}`: true}},
		{"WebFetch", "tool", nil, map[string]bool{`{"url":"https://a.test/"}`: false}},
		{"mcp__db__query", "tool", nil, map[string]bool{`{"query":"drop table orders"}`: false}},
		{"ExitPlanMode", "tool", nil, map[string]bool{`{"plan":"Drop the orders"}`: false}},
	}
	for name, empty := range map[string]func(testing.TB) string{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		t.Run(name, func(t *testing.T) {
			packed, err := os.ReadFile("testdata/v0.1.0/" + name + ".zip")
			check.NoError(t, err)
			scratch, location := empty(t), empty(t)
			k, _ := unpack(t, packed, scratch)
			secret := openAt(t, scratch, k.Now).FingerprintKey()
			unpack(t, packed, location)
			for _, grant := range grants { // before the upgrade
				storetest.Exec(t, location, fmt.Sprintf(`INSERT INTO grants SELECT '%s', person, agent, project, '%[1]s', '%s', '%s', initiator,
					'["secrets"]', command, cwd, request_id, created_at, expires_at FROM grants WHERE id = '%s'`,
					grant.tool, grant.kind, firstKey(secret, grant.key), k.Grant))
			}
			rules, err := policy.Compile([]policy.Rule{{Name: "secrets", Path: []string{"**/.env"}, Effect: policy.Ask}}, policy.Options{})
			check.NoError(t, err)
			s := openAt(t, location, k.Now)
			g, err := core.New(t.Context(), s, "", gate.Config{Queue: true, Policy: rules}, slog.New(slog.DiscardHandler))
			check.NoError(t, err)
			check.NoError(t, g.Node.Renew(t.Context()))
			agent, err := g.Keeper.Authenticate(t.Context(), k.Agent)
			check.NoError(t, err)
			listed, err := g.Views.For(gatetest.AnyPerson(t, s)).Grants(t.Context())
			check.NoError(t, err)
			if len(listed) != len(grants)+1 {
				t.Errorf("%d grants are listed, want %d", len(listed), len(grants)+1)
			}
			for _, grant := range grants {
				for args, want := range grant.covers {
					for _, program := range []string{"claude", "codex", ""} {
						call := api.Submission{Tool: grant.tool, Args: []byte(args), Cwd: cwd}
						r, err := g.Gate.Hook(t.Context(), agent, api.HookEvent{Stage: api.HookCall, Call: call, Origin: api.Origin{Program: program}}, "")
						check.NoError(t, err)
						if started := r.Outcome == api.OutcomeRunning; started != want {
							t.Errorf("%s %s from %q is %s %s", grant.tool, args, program, r.Status, r.Outcome)
						}
					}
				}
			}
		})
	}
}
