package mcpproxy

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/testenv"
)

type step struct {
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
}

func ask(method, params string) step { return step{method, json.RawMessage("{" + params + "}")} }

// peer is an SDK's client. It takes the steps against a URL or a command, and returns the answers.
type peer func(ctx context.Context, server []string, steps []step) ([]string, error)

func typescriptPeer(set string) peer {
	return func(ctx context.Context, server []string, steps []step) ([]string, error) {
		node := exec.CommandContext(ctx, "node", append([]string{"testdata/client.cjs", string(encode(steps))}, server...)...)
		node.Env = []string{"NPM_SET=" + set, "PATH=" + os.Getenv("PATH")}
		output, err := node.Output()
		return strings.Split(strings.TrimSpace(string(output)), "\n"), err
	}
}

func goPeer(ctx context.Context, server []string, steps []step) (answers []string, err error) {
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: server[0]}
	if !strings.HasPrefix(server[0], "http://") {
		transport = &mcp.CommandTransport{Command: exec.CommandContext(ctx, server[0], server[1:]...)}
	}
	options := &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options).Connect(ctx, transport, nil)
	if err != nil {
		return nil, err
	}
	methods := map[string]func(context.Context, []byte) string{
		"tools/list": through(session.ListTools), "tools/call": through(session.CallTool),
		"prompts/list": through(session.ListPrompts), "prompts/get": through(session.GetPrompt),
		"resources/list": through(session.ListResources), "resources/read": through(session.ReadResource),
		"completion/complete": through(session.Complete),
	}
	for _, s := range steps {
		answers = append(answers, methods[s.Method](ctx, s.Params))
	}
	return answers, session.Close()
}

func through[P, R any](method func(context.Context, *P) (R, error)) func(context.Context, []byte) string {
	return func(ctx context.Context, raw []byte) string {
		var params P
		if err := json.Unmarshal(raw, &params); err != nil {
			panic(err)
		}
		result, err := method(ctx, &params)
		answer, _ := json.Marshal(result)
		return fmt.Sprint(string(answer), err)
	}
}

func serveEverything(t *testing.T, program string) (url string) {
	t.Helper()
	address, err := testenv.FreeAddress()
	_, port, _ := net.SplitHostPort(address)
	node := exec.CommandContext(t.Context(), "node", "--require", "./testdata/loopback.cjs", program, "streamableHttp")
	node.Env = []string{"PORT=" + port}
	log, pipeErr := node.StderrPipe()
	if err != nil || pipeErr != nil || node.Start() != nil {
		t.Fatal("cannot start server-everything", err, pipeErr)
	}
	t.Cleanup(func() { _ = node.Wait() })
	for lines := bufio.NewScanner(log); lines.Scan() && !strings.Contains(lines.Text(), "listening"); {
		t.Log(lines.Text())
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return "http://" + address + "/mcp"
}

func TestRealClientsAndServersThroughTheRealCommand(t *testing.T) {
	set, dir := testenv.NPM(t, "mcp"), t.TempDir()
	assent := filepath.Join(t.TempDir(), "assent")
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", assent, "../../../cmd/assent").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	program := func(name string) string {
		return filepath.Join(set, "node_modules/@modelcontextprotocol", name, "dist/index.js")
	}
	files := []string{"node", program("server-filesystem"), dir}
	everything := []step{
		ask("tools/list", ""), ask("prompts/list", ""), ask("resources/list", ""),
		ask("prompts/get", `"name":"args-prompt","arguments":{"city":"Zürich"}`),
		ask("resources/read", `"uri":"demo://resource/static/document/features.md"`), ask("resources/read", `"uri":"demo://none"`),
		ask("completion/complete", `"ref":{"type":"ref/prompt","name":"completable-prompt"},"argument":{"name":"department","value":"E"}`),
		ask("tools/call", `"name":"get-tiny-image","arguments":{}`), ask("tools/call", `"name":"get-sum","arguments":{"a":"x"}`),
		ask("tools/call", `"name":"trigger-sampling-request","arguments":{"prompt":"hi"}`),
		ask("tools/call", `"name":"echo","arguments":{"message":"<it works>\n"}`),
	}
	servers := map[string]struct {
		direct []string
		steps  []step
		last   string
	}{
		"everything":      {[]string{"node", program("server-everything"), "stdio"}, everything, "it works"},
		"everything-http": {[]string{serveEverything(t, program("server-everything"))}, everything, "it works"},
		"filesystem": {files, []step{
			ask("tools/list", ""), ask("prompts/list", ""), ask("tools/call", `"name":"list_allowed_directories","arguments":{}`),
		}, "Allowed directories"},
	}
	proxied := func(w *world, name string, server []string) []string {
		token, separator := filepath.Join(w.t.TempDir(), "token"), "--"
		w.Must(os.WriteFile(token, []byte(w.Agent.Secret), 0o600))
		if len(server) == 1 {
			separator = "--upstream"
		}
		return append([]string{assent, "mcp", "proxy", "--name", name, "--url", w.server.URL, "--token-file", token, separator}, server...)
	}
	commentProperty := regexp.MustCompile(`"assent_comment":\{"type":"string"\},|,"assent_comment":\{"type":"string"\}`)
	reads := policy.Rule{Name: "reads", When: "annotations.readOnlyHint == true", Effect: "allow"}

	for sdk, run := range map[string]peer{"go": goPeer, "typescript": typescriptPeer(set)} {
		for name, server := range servers {
			t.Run(sdk+"/"+name, func(t *testing.T) {
				w := newWorld(t, allow("mcp__everything*"), reads)
				want, err := run(w.ctx, server.direct, server.steps)
				w.Must(err)
				got, err := run(w.ctx, proxied(w, name, server.direct), server.steps)
				w.Must(err)
				got[0] = commentProperty.ReplaceAllString(got[0], "") // the one thing that the proxy adds
				if !slices.Equal(got, want) || !strings.Contains(got[len(got)-1], server.last) {
					t.Errorf("through the proxy:\n%.300q\nwithout it:\n%.300q", got, want)
				}
				w.until("approved/succeeded")
			})
		}
		t.Run(sdk+"/a write waits for approval", func(t *testing.T) {
			w, path := newWorld(t, reads), filepath.Join(dir, sdk)
			steps := []step{ask("tools/list", "")}
			for _, content := range []string{"first", "second"} {
				steps = append(steps, ask("tools/call", fmt.Sprintf(`"name":"write_file","arguments":{"path":%q,"content":%q}`, path, content)))
			}
			var answers []string
			var failure error
			server := proxied(w, "files", files)
			done := background(func() { answers, failure = run(w.ctx, server, steps) })
			for _, decision := range []api.Decision{api.Deny, api.ApproveOnce} {
				id := w.until("pending").ID
				if _, err := os.Stat(path); err == nil {
					t.Fatal("the file was written with no approval")
				}
				_, err := w.Gate.Decide(w.ctx, gate.Ballot{RequestID: id, Decision: decision, Comment: "tell Ben", Who: w.Ana.Who()})
				w.Must(err)
			}
			receive(t, done)
			if content, _ := os.ReadFile(path); failure != nil || string(content) != "second" || !strings.Contains(answers[1], "Denied by Ana") {
				t.Errorf("the file holds %q after %.300q (%v)", content, answers, failure)
			} else if strings.Count(answers[2], "tell Ben") != 2 { // an SDK refuses what the tool's schema does not allow
				t.Errorf("want the comment as text and as structured content, got %s", answers[2])
			}
		})
	}
}
