package toolcall

import (
	"net/url"
	"path"
	"slices"
	"strings"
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

	Uncleaned string  // see the function of that name
	NamesOnly bool    // the call learns the file's name or size, and nothing that it holds
	Replaced  bool    // the call puts a new text in place of all that the file holds
	Sought    bool    // if the file does not exist, the tool takes another whose path ends alike
	Search    *Search // if it is a folder, the call reads files inside it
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
			for _, spelling := range spellings(tool, name) {
				files = append(files, File{
					Path: Resolve(cwd, spelling), Uncleaned: Uncleaned(cwd, spelling), Access: access, Replaced: replacesWhole(tool),
					Sought: tool == "replace" && !path.IsAbs(spelling) && !IsWindows(spelling) && string(fields["old_string"]) != `""`,
				})
			}
		}
	}
	if keys, searches := searchKeys(tool); searches {
		files = withPatterns(files, fields, keys, cwd)
		for i := range files {
			files[i].NamesOnly = listsNames(tool)
			if !files[i].Glob {
				files[i].Search = searchOf(tool, fields)
			}
		}
	} else if len(files) == 0 && isFileTool(tool) {
		files = []File{{Access: access, Unreadable: true}}
	}
	return files, len(files) > 0
}

// spellings lists what a tool may take a path for. Some trim it, and Gemini's drop a leading "@"
// and decode escapes such as %2E after the hook has seen it.
func spellings(tool, name string) []string {
	names := []string{name, strings.Trim(strings.TrimSpace(name), "\ufeff")}
	if isGeminis(tool) {
		for _, given := range names[:2] {
			names = append(names, strings.TrimPrefix(given, "@"), strings.TrimLeft(given, `@/\`))
		}
		for _, given := range slices.Clone(names) {
			decoded, err := url.PathUnescape(given)
			if err == nil {
				names = append(names, decoded, strings.TrimPrefix(decoded, "@"))
			}
		}
	}
	var distinct []string
	for _, spelling := range names {
		madeRelative := strings.HasPrefix(name, "/") && !strings.HasPrefix(spelling, "/")
		if spelling != "" && !madeRelative && !slices.Contains(distinct, spelling) {
			distinct = append(distinct, spelling)
		}
	}
	return distinct
}

func isGeminis(tool string) bool {
	return slices.Contains([]string{
		"read_file", "read_many_files", "write_file", "replace", "list_directory", "glob", "grep_search", "search_file_content",
	}, tool)
}

// replacesWhole reports whether a tool puts a new text in place of all that a file holds.
func replacesWhole(tool string) bool { return tool == "Write" || strings.HasSuffix(tool, "write_file") }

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

// withPatterns completes a search's folders with its patterns, which can lead out of them.
func withPatterns(folders []File, fields object, keys []string, cwd string) []File {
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
			if strings.Contains(alternatives, "..") || (strings.HasPrefix(pattern, "{") && mayLeaveFolder(alternatives)) {
				ok = false
			}
			size += len(folders[0].Path)
			if size > maxSearched {
				ok = false
				break
			}
			if IsWindows(cwd) {
				pattern = FromWindows(pattern)
			}
			files = append(files, File{Path: Resolve(folders[0].Path, pattern), Access: AccessRead, Glob: true})
		}
		if !ok {
			files = append(files, File{Access: AccessRead, Unreadable: true})
		}
	}
	return files
}

func mayLeaveFolder(alternatives string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(alternatives, func(c rune) bool { return c == '{' || c == ',' }),
		func(choice string) bool { return choice[0] == '/' || choice[0] == '~' })
}
