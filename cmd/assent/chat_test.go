//go:build unix

package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/assent/assent/internal/agent/hook/agenttest"
	"github.com/assent/assent/test/check"
	"github.com/assent/assent/test/sdk/sdktest"
	"github.com/assent/assent/test/testenv"
)

// taskAgent is a chat command with no model. It proposes what follows "file a task to " through
// a real MCP client, and repeats any other input.
func taskAgent() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	input, err := io.ReadAll(os.Stdin)
	check(err)
	_, title, asked := strings.Cut(string(input), "file a task to ")
	if !asked {
		fmt.Print("I heard: ", string(input))
		return
	}
	ctx, server := context.Background(), exec.Command("assent", "mcp", "serve")
	server.Stderr = os.Stderr
	session, err := mcp.NewClient(&mcp.Implementation{Name: "task-agent"}, nil).Connect(ctx, &mcp.CommandTransport{Command: server}, nil)
	check(err)
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "create_task", Arguments: map[string]string{"title": title}})
	check(err)
	fmt.Print("The tool said: ", result.Content[0].(*mcp.TextContent).Text)
	check(session.Close())
}

// runScript runs one script of testdata, with $EXAMPLES, and with more to its set-up.
func runScript(t *testing.T, file string, more func(*testscript.Env) error) {
	examples, err := filepath.Abs("../../examples")
	check.NoError(t, err)
	testscript.Run(t, testscript.Params{
		Files: []string{filepath.Join("testdata", file)}, Cmds: allCommands(), RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			if err := setUp(env); err != nil {
				return err
			}
			env.Setenv("EXAMPLES", examples)
			return more(env)
		},
	})
}

func TestTheGrammYRecipe(t *testing.T) {
	modules, project := testenv.NPM(t, "grammy"), sdktest.TypeScript(t)
	runScript(t, "grammy/relay.txtar", func(env *testscript.Env) error {
		address, err := testenv.FreeAddress()
		_, port, _ := net.SplitHostPort(address)
		env.Setenv("PORT", port)
		env.Setenv("MODULES", modules)
		env.Setenv("SDK", filepath.Join(project, "node_modules", "assent"))
		env.Setenv("TELEGRAM_API_URL", env.Values["world"].(*world).telegram.URL())
		return err
	})
}

// namespaced stands before the scripted model, and names the gate's MCP tools as Codex knows them.
func namespaced(t *testing.T, model string) (address string) {
	target, err := url.Parse(model)
	check.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(reply *http.Response) error {
		events, err := io.ReadAll(reply.Body)
		reply.Header.Del("Content-Length")
		reply.Body = io.NopCloser(strings.NewReader(strings.ReplaceAll(string(events), `"name":"mcp__assent__`, `"namespace":"mcp__assent","name":"`)))
		return err
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return server.URL
}

func TestARealAgentAnswersInTheChatAndResumesItsSession(t *testing.T) {
	programs := map[string]string{"claude": "@anthropic-ai/claude-code-linux-*[^l]/claude", "codex": "@openai/codex-linux-*/vendor/*/bin/codex"}
	eachAgent(t, []string{"claude", "codex"}, func(t *testing.T, agent string) {
		propose := agenttest.Call{Tool: "mcp__assent__create_task", Args: `{"title":"Add a /digest endpoint"}`}
		session := agenttest.New(t, agent, propose, agenttest.Shell(agent, "touch approved.marker"))
		found, _ := filepath.Glob(filepath.Join(testenv.NPM(t, agent), "node_modules", programs[agent]))
		if len(found) != 1 {
			t.Fatalf("found %q", found)
		}
		runScript(t, "agents/chat.txtar", func(env *testscript.Env) error {
			bin, _, _ := strings.Cut(env.Getenv("PATH"), ":") // where assent is
			var names []string
			for _, variable := range session.Env {
				name, value, _ := strings.Cut(variable, "=")
				env.Setenv(name, value)
				names = append(names, "'"+name+"'")
			}
			env.Setenv("PATH", bin+":"+filepath.Dir(found[0])+":"+env.Getenv("PATH"))
			env.Setenv("AGENT", agent)
			env.Setenv("CODEX_MODEL_URL", namespaced(t, session.Model.URL))
			env.Setenv("AGENT_DIR", session.Dir)
			env.Setenv("AGENT_ENV", strings.Join(names, ", "))
			return nil
		})
		t.Cleanup(func() { t.Logf("the model was told: %q", session.Model.Results()) })
	})
}
