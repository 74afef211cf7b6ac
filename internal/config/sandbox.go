package config

import "strings"

// Sandbox is the [sandbox] section. A path is absolute, or else relative to the agent's project.
type Sandbox struct {
	Write []string // more paths that a confined command may write
	Hide  []string // more paths that it may not read
}

const wantSandboxPaths = `a path in quotes, or a list of them, such as ["~/.cache/tool", "data/private"]`

func sandboxPath(name string) (string, bool) { return expandTilde(name), strings.TrimSpace(name) != "" }
