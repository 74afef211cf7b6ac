package toolcall

import "strings"

// section is one file of a Codex patch.
type section struct {
	verb, path, movedTo string
	body                []string
}

func (o object) patchKey() string {
	for _, key := range []string{"command", "input"} {
		if o[key] != nil {
			return key
		}
	}
	return "patch"
}

// PatchFiles lists the files of a Codex patch. If the patch cannot be read in full, the list holds
// every file that it may name, and an Unreadable one.
func PatchFiles(patch, cwd string) []File {
	sections, ok := readPatch(patch)
	var files []File
	for _, s := range sections {
		access := AccessWrite
		if s.verb == VerbDelete || s.movedTo != "" {
			access = AccessDelete
		}
		files = append(files, File{Path: Resolve(cwd, s.path), Uncleaned: Uncleaned(cwd, s.path), Access: access, Replaced: s.verb == VerbCreate})
		if s.movedTo != "" {
			files = append(files, File{Path: Resolve(cwd, s.movedTo), Uncleaned: Uncleaned(cwd, s.movedTo), Access: AccessWrite, Replaced: true})
		}
	}
	if !ok {
		files = append(files, File{Access: AccessWrite, Unreadable: true})
	}
	return files
}

// readPatch splits a patch into files, and reports whether every line had its place. Codex trims
// a line before it looks for a header, so an indented header counts as one, but makes the patch
// ambiguous: it could as well be a line of context.
func readPatch(patch string) (sections []section, ok bool) {
	lines := strings.Split(strings.TrimSpace(patch), "\n")
	last := len(lines) - 1
	ok = strings.TrimSpace(lines[0]) == "*** Begin Patch" && strings.TrimSpace(lines[last]) == "*** End Patch"
	if ok {
		lines = lines[1:last]
	}
	for _, line := range lines {
		header, name, _ := strings.Cut(strings.TrimSpace(line), ":")
		name = strings.TrimSpace(name)
		verb := headerVerb(header)
		if verb != "" && (name == "" || line[0] != '*') {
			ok = false
		}
		var current *section
		if len(sections) > 0 {
			current = &sections[len(sections)-1]
		}
		switch {
		case verb == VerbMove && current != nil && current.verb == VerbEdit && len(current.body) == 0:
			current.verb, current.movedTo = VerbMove, name
		case verb != "":
			ok = ok && verb != VerbMove
			sections = append(sections, section{verb: verb, path: name})
		case current == nil:
			ok = false
		default:
			ok = ok && current.allowsLine(line)
			current.body = append(current.body, line)
		}
	}
	return sections, ok && len(sections) > 0
}

func headerVerb(header string) string {
	switch header {
	case "*** Add File":
		return VerbCreate
	case "*** Update File":
		return VerbEdit
	case "*** Delete File":
		return VerbDelete
	case "*** Move to":
		return VerbMove
	}
	return ""
}

func (s *section) allowsLine(line string) bool {
	switch trimmed := strings.TrimSpace(line); {
	case trimmed == "":
		return true
	case s.verb == VerbCreate:
		return line[0] == '+'
	case s.verb == VerbDelete:
		return false
	default:
		return strings.ContainsAny(line[:1], " +-") || strings.HasPrefix(line, "@@") || trimmed == "*** End of File"
	}
}
