package toolcall

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// Access is what a call does to a file.
type Access string

// The kinds of access. The source of a move is deleted.
const (
	AccessRead   Access = "read"
	AccessWrite  Access = "write"
	AccessDelete Access = "delete"
)

// File is a file or folder that a call touches.
type File struct {
	// Path is clean, uses slashes, and is absolute if cwd is. A leading "~" stays as it is.
	Path   string
	Access Access
	// Glob says that Path is a search pattern.
	Glob bool
	// Unreadable stands for files that cannot be told, as in a broken patch. Path is then empty.
	Unreadable bool
}

// Files lists what a call touches. known is false if the call names no file at all.
func Files(tool string, args []byte, cwd string) (files []File, known bool) {
	fields := readObject(args)
	if IsPatch(tool) {
		text, _ := fields.text(fields.patchKey())
		return PatchFiles(text, cwd), true
	}
	access, moves := accessOf(tool)
	for _, key := range fields.pathKeys() {
		names, ok := fields.texts(key)
		if !ok && isFileTool(tool) {
			files = append(files, File{Access: access, Unreadable: true})
		}
		access := access
		if moves && slices.Contains([]string{"source", "src", "source_path", "old_path"}, key) {
			access = AccessDelete
		}
		for _, name := range names {
			if name != "" {
				files = append(files, File{Path: Resolve(cwd, name), Access: access})
			}
			if trimmed := strings.Trim(strings.TrimSpace(name), "\ufeff"); trimmed != name && trimmed != "" { // as some tools do
				files = append(files, File{Path: Resolve(cwd, trimmed), Access: access})
			}
		}
	}
	if keys, searches := searchKeys(tool); searches {
		files = searched(files, fields, keys, cwd)
	} else if len(files) == 0 && isFileTool(tool) {
		files = []File{{Access: access, Unreadable: true}}
	}
	return files, len(files) > 0
}

// Resolve cleans a path, and makes it absolute if it is relative to an absolute dir.
func Resolve(dir, name string) string {
	absolute := filepath.IsAbs(name)
	name = filepath.ToSlash(name)
	if rest, isURL := strings.CutPrefix(name, "file:///"); isURL {
		name = "/" + rest
	}
	switch {
	case name == "~" || strings.HasPrefix(name, "~/"):
		return strings.TrimSuffix("~/"+strings.TrimPrefix(path.Clean("./"+name[1:])+"/", "./"), "/")
	case absolute || path.IsAbs(name):
		return path.Clean(name)
	}
	return path.Join(filepath.ToSlash(dir), name)
}

func (o object) pathKeys() []string {
	return slices.DeleteFunc([]string{
		"file_path", "path", "paths", "file_paths", "filePath", "filepath", "filename", "absolute_path", "notebook_path",
		"target_file", "dir_path", "directory", "target_directory", "source", "src", "source_path", "old_path",
		"destination", "dest", "destination_path", "new_path",
	}, func(key string) bool {
		// Beside a command, these say where it runs.
		return o[key] == nil || (o["command"] != nil && (key == "dir_path" || key == "directory"))
	})
}

// isFileTool reports whether a call to the tool makes no sense without a path.
func isFileTool(tool string) bool {
	return slices.Contains([]string{"Read", "Write", "Edit", "MultiEdit", "NotebookEdit", "Delete", "replace"}, tool)
}

// searchKeys names the arguments in which a search tool takes file patterns.
func searchKeys(tool string) (keys []string, searches bool) {
	switch tool {
	case "Glob", "glob":
		return []string{"pattern", "glob_pattern"}, true
	case "Grep", "grep_search", "search_file_content", "read_many_files":
		return []string{"glob", "include", "include_pattern"}, true
	case "LS", "list_directory":
		return nil, true
	}
	return nil, false
}

// searched completes a search's folders with its patterns, which can lead out of them.
func searched(folders []File, fields object, keys []string, cwd string) []File {
	if len(folders) == 0 {
		folders = []File{{Path: Resolve(cwd, "."), Access: AccessRead}}
	}
	const maxSearched = 1 << 20 // bytes of folder names that are repeated for the patterns
	files, size := folders, 0
	for _, key := range keys {
		patterns, ok := fields.texts(key)
		for _, pattern := range patterns {
			// A way out that hides among alternatives survives cleaning.
			_, alternatives, _ := strings.Cut(pattern, "{")
			if strings.Contains(alternatives, "..") || (strings.HasPrefix(pattern, "{") && leavesFolder(alternatives)) {
				ok = false
			}
			if size += len(folders[0].Path); size > maxSearched {
				ok = false
				break
			}
			files = append(files, File{Path: Resolve(folders[0].Path, pattern), Access: AccessRead, Glob: true})
		}
		if !ok {
			files = append(files, File{Access: AccessRead, Unreadable: true})
		}
	}
	return files
}

func leavesFolder(alternatives string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(alternatives, func(c rune) bool { return c == '{' || c == ',' }),
		func(choice string) bool { return choice[0] == '/' || choice[0] == '~' })
}

// accessOf goes by the verbs in a tool's name, after any MCP server's. A tool that does not say
// that it only reads is taken to write.
func accessOf(tool string) (access Access, moves bool) {
	if at := strings.LastIndex(tool, "__"); at >= 0 {
		tool = tool[at:]
	}
	var spaced strings.Builder
	previous := ' '
	for _, c := range tool {
		if unicode.IsUpper(c) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(c))
		previous = c
	}
	words := strings.FieldsFunc(spaced.String(), func(c rune) bool { return !unicode.IsLetter(c) })
	says := func(verbs ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(verbs, word) })
	}
	switch {
	case says("delete", "remove", "rm", "rmdir", "unlink", "trash"):
		return AccessDelete, false
	case says("move", "rename"):
		return AccessWrite, true
	case says("write", "edit", "create", "replace", "update", "append", "save", "set", "copy", "patch", "download"):
		return AccessWrite, false
	case says("read", "list", "ls", "search", "grep", "glob", "view", "tree", "info", "stat"):
		return AccessRead, false
	}
	return AccessWrite, false
}
