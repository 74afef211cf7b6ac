package approval

import "github.com/assent/assent/api"

// FoundFiles is what the request's hook found on its disk. It leaves out a pattern that matched
// nothing, which may be no path at all, but a URL or a password that the arguments mask.
func (r *Request) FoundFiles() []api.DiskFile {
	var found []api.DiskFile
	for _, file := range r.Hook.Disk.Files {
		if file.Exists || file.Unseen || len(file.Leads)+len(file.Secrets) > 0 {
			found = append(found, file)
		}
	}
	return found
}
