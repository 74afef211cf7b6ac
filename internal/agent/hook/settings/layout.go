package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/hook"
)

// layout is where and how an agent keeps its hooks.
type layout struct {
	folder, file string
	folderEnv    string // names the user's folder
	homeEnv      string // names the directory that holds the user's folder
	unit         time.Duration
	endTimeout   time.Duration // the most that it gives the end of a session without a warning, if it has a limit
	onFailure    bool          // it can block a call whose hook fails
	namesShell   bool          // it has several shells on Windows, and takes the name of one
	comments     bool
	flat         bool // Cursor's form: a version, and handlers that are in no group
}

func layoutOf(agent hook.Agent) layout {
	return map[string]layout{
		"claude": {folder: ".claude", file: "settings.json", folderEnv: "CLAUDE_CONFIG_DIR", unit: time.Second, onFailure: true, namesShell: true},
		"codex":  {folder: ".codex", file: "hooks.json", folderEnv: "CODEX_HOME", unit: time.Second, endTimeout: 3 * time.Second, onFailure: true},
		"gemini": {folder: ".gemini", file: "settings.json", homeEnv: "GEMINI_CLI_HOME", unit: time.Millisecond, comments: true},
		"cursor": {folder: ".cursor", file: "hooks.json", unit: time.Second, flat: true},
	}[agent.Name]
}

// ForUser is the settings file that applies in all of this user's projects.
func ForUser(agent hook.Agent) (File, error) {
	l := layoutOf(agent)
	if dir := os.Getenv(l.folderEnv); dir != "" {
		return fileAt(agent, filepath.Join(dir, l.file))
	}
	if dir := os.Getenv(l.homeEnv); dir != "" {
		return ForProject(agent, dir)
	}
	dir, err := os.UserHomeDir()
	if err != nil {
		return File{}, fmt.Errorf("find your home folder: %w", err)
	}
	return ForProject(agent, dir)
}

// Moved lists the files that can hold a user's hooks, for the agents whose folder a variable moves.
func Moved() (paths []string) {
	for _, agent := range hook.Agents() {
		if l := layoutOf(agent); os.Getenv(l.folderEnv) == "" && os.Getenv(l.homeEnv) == "" {
			continue
		}
		if file, err := ForUser(agent); err == nil {
			paths = append(paths, file.Path)
			if agent.Name == "codex" {
				paths = append(paths, filepath.Join(filepath.Dir(file.Path), "config.toml"))
			}
		}
	}
	return paths
}

// ForProject is the settings file of the project in dir.
func ForProject(agent hook.Agent, dir string) (File, error) {
	l := layoutOf(agent)
	return fileAt(agent, filepath.Join(dir, l.folder, l.file))
}

func fileAt(agent hook.Agent, path string) (File, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return File{}, fmt.Errorf("find %s: %w", path, err)
	}
	return File{Agent: agent, Path: absolute, PowerShell: runtime.GOOS == "windows", NoLauncher: runtime.GOOS != "linux"}, nil
}

type handler struct {
	Type       string `json:"type,omitempty"`
	Command    string `json:"command"`
	Shell      string `json:"shell,omitempty"`
	Timeout    int64  `json:"timeout"`
	OnFailure  string `json:"onFailure,omitempty"`
	FailClosed bool   `json:"failClosed,omitzero"`
}

// entry is what an event's list holds to run the hook for every tool.
func (f File) entry(argv []string, stage api.HookStage, timeout time.Duration) ([]byte, error) {
	l := layoutOf(f.Agent)
	h := handler{Command: commandLine(argv, stage), Timeout: int64(timeout / l.unit)}
	if f.PowerShell {
		h.Command = powerShellLine(argv, stage)
	}
	if f.PowerShell && l.namesShell {
		h.Shell = "powershell"
	}
	guards := hook.Guards(stage)
	if l.flat {
		h.FailClosed = guards
		return json.Marshal(h)
	}
	h.Type = "command"
	if l.onFailure && guards {
		h.OnFailure = "block"
	}
	matcher := ".*"
	if !hook.HasTool(stage) { // Gemini would compare the pattern with the event's reason as it is
		matcher = ""
	}
	return json.Marshal(struct {
		Matcher string    `json:"matcher,omitempty"`
		Hooks   []handler `json:"hooks"`
	}{matcher, []handler{h}})
}
