package hook

import (
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// codexTurn is what Codex does not tell its hook, but has just written in the session's transcript.
// It chooses between asking and confining, so a wrong reading lets nothing out of the sandbox.
type codexTurn struct {
	// Sandbox is Codex's own mode, such as "workspace-write". It is empty if it could not be read.
	Sandbox string
	// Profile is the user's own permission profile, if one is in force.
	Profile string
	// Escalates says that the call asks to leave Codex's sandbox.
	Escalates bool
}

// codexRecord holds the parts that matter of a transcript's line.
type codexRecord struct {
	Type    string `json:"type"`
	Payload struct {
		Turn    string `json:"turn_id"`
		Sandbox struct {
			Type string `json:"type"`
		} `json:"sandbox_policy"`
		Profile struct {
			ID string `json:"id"`
		} `json:"active_permission_profile"`
		Call      string `json:"call_id"`
		Arguments string `json:"arguments"`
	} `json:"payload"`
}

// readCodexTurn reads back from the end of a transcript, as far as the settings of the turn.
func readCodexTurn(transcript, turnID, callID string) codexTurn {
	const firstTail, longestTail = 64 << 10, 64 << 20
	for size := int64(firstTail); size <= longestTail; size *= 4 {
		tail, whole := readTail(transcript, size)
		settings, found := lastRecord(tail, "turn_context", func(r codexRecord) bool {
			return r.Type == "turn_context" && r.Payload.Turn == turnID
		})
		if !found && whole {
			break
		}
		if !found {
			continue
		}
		turn := codexTurn{Sandbox: settings.Payload.Sandbox.Type, Escalates: escalates(tail, callID)}
		if !strings.HasPrefix(settings.Payload.Profile.ID, ":") { // which marks a built-in one
			turn.Profile = settings.Payload.Profile.ID
		}
		return turn
	}
	return codexTurn{}
}

func escalates(transcript []byte, callID string) bool {
	if callID == "" {
		return false
	}
	call, _ := lastRecord(transcript, callID, func(r codexRecord) bool {
		return r.Type == "response_item" && r.Payload.Call == callID
	})
	var arguments struct {
		Permissions string `json:"sandbox_permissions"`
	}
	err := json.Unmarshal([]byte(call.Payload.Arguments), &arguments)
	return err == nil && arguments.Permissions == "require_escalated"
}

// codexIsHeadless reports whether `codex exec` started the session, which the transcript's first record
// says. Only that command can run with no transcript.
func codexIsHeadless(_ Hook, p *payload) bool {
	const longestRecord = 1 << 20
	transcript := lenientField[string](p, "transcript_path")
	if transcript == "" {
		return true
	}
	file, err := os.Open(transcript)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // it was only read
	var first struct {
		Payload struct {
			Source string `json:"source"`
		} `json:"payload"`
	}
	err = json.UnmarshalDecode(jsontext.NewDecoder(io.LimitReader(file, longestRecord)), &first)
	return err == nil && first.Payload.Source == "exec"
}
