//go:build unix

package hook_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/agent/hook/launcher"
	"github.com/assent/assent/internal/agent/look"
	"github.com/assent/assent/test/check"
)

const otherCommand = `{"command":"touch other"}`

func edited(edit string) api.Request {
	r := running(api.ReasonPerson)
	r.Edit, r.EditedBy = json.RawMessage(edit), "Ana"
	return r
}

// editing is a gate at which Ana edits a call and approves it. At the edited stage it answers as the arguments say.
func editing(edit string, judged *api.Request, err error) *fakeGate {
	gate := pending(func(context.Context) (api.Request, error) { return edited(edit), nil })
	gate.hook = func(e api.HookEvent) (api.HookReply, error) {
		if e.Stage == api.HookEdited {
			return api.HookReply{Request: judged, Pass: judged == nil}, err
		}
		return gate.reply, nil
	}
	return gate
}

func accepting(edit string) *fakeGate { return editing(edit, new(edited(edit)), nil) }

func TestAnEditIsOfferedOnlyWhereTheAgentRunsOne(t *testing.T) {
	for event, want := range map[string]bool{
		"claude-PreToolUse": true, "claude-PreToolUse-write": true, "claude-PreToolUse-mcp": true, "claude-PermissionRequest": true,
		"codex-PreToolUse": true, "codex-PreToolUse-patch": true, "codex-PreToolUse-mcp": true, "codex-PermissionRequest": false,
		"gemini-BeforeTool": true, "gemini-BeforeTool-mcp": true, "cursor-preToolUse": false,
	} {
		if got := sent(t, agentOf(event), recorded(t, event)).Call.Editable; got != want {
			t.Errorf("%s: editable is %v", event, got)
		}
		if want {
			continue
		}
		gate := accepting(otherCommand) // as if the gate had offered it all the same
		wantDenial(t, event, answerIn(t, nil, gate, event), "cannot run an edit")
		if fmt.Sprint(gate.after) != "[claim report failed]" {
			t.Errorf("%s: the gate was told %q", event, gate.after)
		}
	}
	for _, c := range []struct{ event, old, changed string }{
		{"codex-PreToolUse", `"Bash"`, `"view_image"`},
		{"claude-PermissionRequest", `"Bash"`, `"Write"`},
		{"claude-PermissionRequest", `"permission_suggestions"`, `"other"`},
	} {
		if sent(t, agentOf(c.event), recorded(t, c.event, c.old, c.changed)).Call.Editable {
			t.Errorf("%s, with %s: an edit is offered", c.event, c.changed)
		}
	}
}

func TestEachAgentIsGivenTheEditedCall(t *testing.T) {
	const described = `{"command":"touch other","description":"Create marker"}`
	note := string(check.Must(json.Marshal("Assent: " + edited(otherCommand).EditNote())))
	before := `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow","updatedInput":%s,"additionalContext":` + note + `}}`
	for event, c := range map[string]struct{ answer, args string }{
		"claude-PreToolUse":        {before, described},
		"claude-PermissionRequest": {`{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow","updatedInput":%s}}}`, described},
		"codex-PreToolUse":         {before, otherCommand},
		"gemini-BeforeTool":        {`{"decision":"allow","hookSpecificOutput":{"tool_input":%s}}`, described},
	} {
		gate := accepting(otherCommand)
		if got, want := answerIn(t, nil, gate, event), fmt.Sprintf(c.answer, c.args)+"\n"; got != want {
			t.Errorf("%s: got %s, want %s", event, got, want)
		}
		if e := gate.events[1]; e.Stage != api.HookEdited || e.RequestID != "r1" || string(e.Call.Args) != c.args {
			t.Errorf("%s: the gate was then sent %+v", event, e)
		}
	}
}

func TestTheResultSaysWhatReallyRan(t *testing.T) {
	for event, told := range map[string]bool{"claude-PostToolUse": true, "claude-PostToolUseFailure": true, "gemini-AfterTool": true, "codex-PostToolUse": false} {
		if output := answerIn(t, nil, replying(edited(otherCommand)), event); strings.Contains(output, "touch other") != told {
			t.Errorf("%s: got %q", event, output)
		}
	}
}

func TestAnEditThatTheGateDoesNotConfirmRunsNothing(t *testing.T) {
	stopped := api.Request{ID: "r1", Status: api.StatusApproved, Outcome: api.OutcomeNotRun, Message: "It reaches other files."}
	another := edited(otherCommand)
	another.ID = "r2"
	for _, event := range []string{"claude-PreToolUse", "claude-PermissionRequest", "codex-PreToolUse", "gemini-BeforeTool"} {
		for words, gate := range map[string]*fakeGate{
			"reaches other files": editing(otherCommand, &stopped, nil),
			"cannot reach":        editing(otherCommand, nil, client.ErrUnreachable),
			"makes no sense":      editing(otherCommand, nil, nil),
			"same version":        editing(otherCommand, &another, nil),
			"does not fit":        accepting(`{"new":1}`),
		} {
			wantDenial(t, event, answerIn(t, nil, gate, event), words)
		}
	}
}

func TestAPromptAfterAnEditIsLetThroughAsItIs(t *testing.T) {
	for _, event := range []string{"claude-PermissionRequest", "codex-PermissionRequest"} {
		gate := replying(edited(otherCommand))
		output := answerIn(t, nil, gate, event, `"command": "touch marker"`, `"command": "touch other"`)
		if !strings.Contains(output, `"decision":{"behavior":"allow"}`) || len(gate.events) != 1 {
			t.Errorf("%s: got %q after %d events", event, output, len(gate.events))
		}
	}
}

func TestTheGateIsToldWhereAnEditedPathLeads(t *testing.T) {
	home := check.Must(filepath.EvalSymlinks(t.TempDir()))
	project := filepath.Join(home, "shop")
	check.NoError(t, os.Mkdir(project, 0o700))
	check.NoError(t, os.Symlink(filepath.Join(home, ".bashrc"), filepath.Join(project, "link")))
	gate := accepting(`{"file_path":"` + filepath.Join(project, "link") + `"}`)
	h := hookOf("claude", gate)
	h.Machine = look.Machine{UserHome: home}
	h.Answer(t.Context(), strings.NewReader(recorded(t, "claude-PreToolUse-write", "/home/user/project", project)))
	for i, e := range gate.events {
		if found := strings.Contains(fmt.Sprint(e.Disk.Files), ".bashrc"); found != (i == 1) || len(gate.events) != 2 {
			t.Errorf("at stage %s the gate was told of %+v", e.Stage, e.Disk)
		}
	}
}

func TestClaudesLauncherRunsTheEditedCommandAndBarsTheOriginal(t *testing.T) {
	for _, event := range []string{"claude-PreToolUse", "claude-PermissionRequest"} {
		s, gate := workingSandbox(t), accepting(otherCommand)
		answerIn(t, s, replying(running(api.ReasonRule)), event) // which leaves the original a ticket to run outside
		answerIn(t, s, gate, event)
		ticketFor := func(command string) launcher.Ticket {
			ticket, _ := s.Tickets.Read(launcher.ClaudeKey(gate.events[0].Call.Session, gate.events[0].Call.Cwd, command))
			return ticket
		}
		if original, other := ticketFor("touch marker"), ticketFor("touch other"); original != (launcher.Ticket{Barred: true}) || !other.Outside {
			t.Errorf("%s: the original has %+v, and the edit %+v", event, original, other)
		}
		if answerIn(t, s, replying(running(api.ReasonPerson)), event); ticketFor("touch marker").Barred {
			t.Errorf("%s: the original is still barred after an approval of its own", event)
		}
	}
}

func TestCodexsLauncherIsGivenTheEditedCommand(t *testing.T) {
	s, transcript := workingSandbox(t), filepath.Join(t.TempDir(), "transcript")
	writeFile(t, transcript, `{"type":"turn_context","payload":{"turn_id":"now","sandbox_policy":{"type":"workspace-write"}}}`+"\n")
	answer := answerIn(t, s, accepting(otherCommand), "codex-PreToolUse",
		`"turn_id"`, `"turn_id":"now","a"`, `"transcript_path"`, `"transcript_path":"`+transcript+`","b"`)
	wrapped, _ := rewritten(s, answer)
	ticket, _ := s.Tickets.Read(wrapped.Argument())
	if wrapped.Command != "touch other" || !ticket.Outside || strings.Contains(answer, "marker") {
		t.Errorf("got %s, with the ticket %+v", answer, ticket)
	}
}
