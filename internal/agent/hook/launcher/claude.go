package launcher

import (
	"path/filepath"
	"strings"
)

// cwdReport, and then a file's name, ends the script in which Claude runs a command. That is how
// `cd` lasts from one call to the next.
const cwdReport = " && pwd -P >| "

// ClaudeScript is what Claude hands to its shell prefix: its own preparations, the model's command
// as the argument of an eval, and the report of the directory that the command ended in.
type ClaudeScript struct {
	// Command is empty if the script has another form.
	Command string
	// Work is the script without the report, and CwdFile is where Claude expects that.
	Work, CwdFile string
}

// ReadClaudeScript takes a script apart. One that it cannot read is all Work.
func ReadClaudeScript(script string) ClaudeScript {
	unread := ClaudeScript{Work: script}
	at := strings.LastIndex(script, cwdReport)
	if at < 0 {
		return unread
	}
	work := script[:at]
	parts, target := Parts(work), Parts(script[at+len(cwdReport):])
	if len(parts) == 0 || len(target) != 1 || len(target[0]) != 1 || !filepath.IsAbs(target[0][0]) {
		return unread
	}
	read := ClaudeScript{Work: work, CwdFile: target[0][0]}
	last := parts[len(parts)-1]
	if len(last) == 2 && last[0] == "eval" {
		read.Command = last[1]
	}
	return read
}

// ReportingOnStdin is the script for a shell that cannot reach CwdFile, and is given it as standard
// input, open for writing. That is the one stream which Claude's commands have no use for.
func (s ClaudeScript) ReportingOnStdin() string {
	return "exec 9>&0 </dev/null; { " + s.Work + "\n} 9>&- && pwd -P >&9"
}

// ClaudeKey is the key to the ticket for one command of Claude's, which cannot carry an ID.
func ClaudeKey(session, cwd, command string) string {
	if resolved, err := filepath.EvalSymlinks(cwd); err == nil {
		cwd = resolved
	}
	return strings.Join([]string{"command", session, cwd, command}, "\x00")
}

// SessionKey is the key to the ticket for those of a Claude session's commands that have none of
// their own. That ticket never leads outside.
func SessionKey(session string) string { return "session\x00" + session }
