package gate

import (
	"strings"
	"unicode"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/redact"
)

// maxSandboxFault leaves room for a program's error, and for how to put it right.
const maxSandboxFault = 1000

// maxDisk bounds what a request stores of its hook's findings. `assent hook` lists a quarter as much.
const maxDisk = 512 << 10

// checkDisk refuses findings that are too many to store. To cut them would be to hide some.
func checkDisk(disk api.Disk) error {
	const perPath = 16 // so that empty paths count too
	size := 0
	add := func(paths ...string) {
		for _, path := range paths {
			size += perPath + len(path)
		}
	}
	add(disk.Home, disk.RealHome)
	add(disk.Roots...)
	add(disk.Temp...)
	for _, file := range disk.Files {
		add(file.Path)
		add(file.Leads...)
		add(file.Secrets...)
	}
	if size > maxDisk {
		return approval.Refuse(api.CodeInvalid, "disk holds more than %d KiB of paths; list fewer files, and set disk.unseen", maxDisk>>10)
	}
	return nil
}

// withStorableLabels returns the event with its origin and its sandbox's fault made fit to store.
// They only describe a call, so an odd one is mended, and is no reason to refuse the call.
func withStorableLabels(event api.HookEvent) api.HookEvent {
	event.Origin = api.Origin{
		Program:    storableLabel(event.Origin.Program, approval.MaxName),
		Subagent:   storableLabel(event.Origin.Subagent, approval.MaxLabel),
		SubagentID: storableLabel(event.Origin.SubagentID, approval.MaxLabel),
		Branch:     storableLabel(event.Origin.Branch, approval.MaxLabel),
	}
	event.Sandbox.Fault = storableLabel(event.Sandbox.Fault, maxSandboxFault)
	return event
}

// storableLabel makes text one masked line of UTF-8, of at most limit characters. It masks before
// it cuts, since the start of a secret may not look like one.
func storableLabel(text string, limit int) string {
	line := strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return ' '
		}
		return c
	}, text)
	masked, _ := redact.Text(line)
	return approval.Shorten(masked, limit)
}
