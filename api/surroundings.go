package api

// Origin says which coding agent made a call, and where. It is the hook's word, so it tells agents
// apart, and proves nothing about them.
type Origin struct {
	Program    string `json:"program,omitempty" doc:"The coding agent: claude, codex, gemini or cursor."`
	Subagent   string `json:"subagent,omitempty" doc:"The kind of subagent that made the call, if one did."`
	SubagentID string `json:"subagent_id,omitempty"`
	Branch     string `json:"branch,omitempty" doc:"What is checked out where the call runs."`
}

// Sandbox says whether a hook can confine a shell call. The zero value is an agent that was given no sandbox.
type Sandbox struct {
	Ready bool   `json:"ready,omitempty" doc:"The hook will confine the call if its request's reason is sandbox."`
	Fault string `json:"fault,omitempty" doc:"Why the agent's sandbox does not work. What would have run in it asks instead."`
	Leave bool   `json:"leave,omitempty" doc:"The agent asks to run this call outside the sandbox."`
}

// Disk is what a hook found on the agent's machine, which the gate may not share. Its paths are
// absolute, and a Windows drive is written as in /c/Users.
type Disk struct {
	Home     string     `json:"home,omitempty" doc:"The home of the agent's user."`
	RealHome string     `json:"real_home,omitempty" doc:"Where that leads, if it is behind a link."`
	Roots    []string   `json:"roots,omitempty" doc:"The folders of the project beside root: its repository's worktrees, and where root leads."`
	Temp     []string   `json:"temp,omitempty" doc:"The machine's temporary folders."`
	Files    []DiskFile `json:"files,omitempty"`
	Unseen   bool       `json:"unseen,omitempty" doc:"The call names too many files for all to be listed."`
}

// DiskFile is what a hook found at one path that a call names.
type DiskFile struct {
	Path string `json:"path" doc:"As the call names it, but absolute and clean."`
	// Glob says that Path is a pattern, and that Leads are all that it matches.
	Glob bool `json:"glob,omitempty"`
	// Leads are the other paths that this one stands for: where its links lead, and what it matches.
	Leads  []string `json:"leads,omitempty"`
	Exists bool     `json:"exists,omitempty"`
	// Lines is the length of an existing file that the call replaces whole.
	Lines int `json:"lines,omitempty"`
	// Ref says that what `git checkout` is given, which might be this file, is a branch or a tag.
	Ref bool `json:"ref,omitempty"`
	// Own says that the call deletes a file which its own session made with a redirection, and which Git does not track.
	Own bool `json:"own,omitempty"`
	// Secrets are the secret files that the call would read by searching or packing this folder.
	Secrets []string `json:"secrets,omitempty"`
	// Unseen says that the hook could not tell what the path stands for.
	Unseen bool `json:"unseen,omitempty"`
}

// File returns what was found at a path. A path that is not listed was not looked at, or is just
// what it seems.
func (d Disk) File(path string) (DiskFile, bool) {
	for _, file := range d.Files {
		if file.Path == path {
			return file, true
		}
	}
	return DiskFile{}, false
}
