package approval

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/assent/assent/api"
)

// FoundFiles is what the request's hook found on its disk. A hook takes any word for a path, so this
// leaves out those that name no file and say nothing else: a pattern that matched nothing, and a
// word that leads elsewhere only because the whole project is behind a link.
func (r *Request) FoundFiles() []api.DiskFile {
	var found []api.DiskFile
	for _, file := range r.Hook.Disk.Files {
		leadsAway := slices.ContainsFunc(file.Leads, func(lead string) bool { return !r.Hook.isSamePlace(file.Path, lead) })
		notable := file.Exists || file.Unseen || leadsAway || len(file.Secrets) > 0
		if notable && !r.editedOut(file) {
			found = append(found, file)
		}
	}
	return found
}

// editedOut reports whether an edit took a file's name out of the call. A file that the agent
// reached without naming it may still be reached.
func (r *Request) editedOut(file api.DiskFile) bool {
	name := []byte(path.Base(file.Path))
	return r.Edited() && bytes.Contains(r.AskedArgs(), name) && !bytes.Contains(r.Args, name)
}

// isSamePlace reports whether a path under the root leads to the same place under another of the project's folders.
func (h HookLink) isSamePlace(named, lead string) bool {
	rest, isUnder := strings.CutPrefix(named+"/", h.Root+"/")
	folder, sameRest := strings.CutSuffix(lead+"/", "/"+rest)
	return isUnder && sameRest && slices.Contains(h.Disk.Roots, folder)
}
