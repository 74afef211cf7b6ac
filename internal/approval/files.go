package approval

import (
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
		if file.Exists || file.Unseen || leadsAway || len(file.Secrets) > 0 {
			found = append(found, file)
		}
	}
	return found
}

// isSamePlace reports whether a path under the root leads to the same place under another of the project's folders.
func (h HookLink) isSamePlace(path, lead string) bool {
	rest, isUnder := strings.CutPrefix(path+"/", h.Root+"/")
	folder, sameRest := strings.CutSuffix(lead+"/", "/"+rest)
	return isUnder && sameRest && slices.Contains(h.Disk.Roots, folder)
}
