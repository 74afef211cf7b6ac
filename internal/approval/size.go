package approval

// Size is about how many bytes the request's texts take. It leaves out those that are always short.
func (r *Request) Size() int {
	size := len(r.Args) + len(r.Payload) + len(r.Edit.Fields) + len(r.Edit.Original) + len(r.Annotations) +
		len(r.Summary) + len(r.Cwd) + len(r.Comment) + len(r.Result)
	for _, file := range r.Hook.Disk.Files {
		size += len(file.Path)
		for _, lead := range file.Leads {
			size += len(lead)
		}
	}
	return size
}
