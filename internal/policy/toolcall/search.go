package toolcall

import (
	"slices"
	"strings"
)

// Search says that a call reads the files inside a folder, and which of them it leaves out.
type Search struct {
	// Only and Not are the file patterns that narrow it. What Only names is read even if it is
	// hidden or ignored, as ripgrep has it.
	Only, Not    []string
	SkipsHidden  bool
	SkipsIgnored bool // by .gitignore
	OnlyTracked  bool // by Git
	SkipsTracked bool
	FromTop      bool // it covers the whole worktree, wherever in it it starts
	// InHistory says that it reads Git's copies of the files, which no sandbox hides.
	InHistory    bool
	FollowsLinks bool
	// Pattern is the regular expression that it looks for, if it shows only files that match one.
	Pattern string
}

// searchOf describes the search of a tool that looks inside files. It is nil for any other.
func searchOf(tool string, fields object) *Search {
	keys, searches := searchKeys(tool)
	if !searches || listsNames(tool) {
		return nil
	}
	search := &Search{SkipsIgnored: fields["no_ignore"] == nil && fields["file_filtering_options"] == nil}
	if fields["fixed_strings"] == nil && fields["multiline"] == nil {
		search.Pattern, _ = fields.text("pattern")
	}
	for _, key := range keys {
		patterns, _ := fields.texts(key)
		for _, pattern := range patterns {
			search.addPatterns(pattern)
		}
	}
	// No secret file is source code, which these types stand for.
	fileType, _ := fields.text("type")
	if len(search.Only) == 0 && slices.Contains(strings.Fields("go py js ts rust java kotlin swift c cpp css html md"), fileType) {
		search.Only = []string{"*." + fileType}
	}
	return search
}

// addPatterns splits an argument as Claude does: at white space, and at commas outside braces.
func (s *Search) addPatterns(argument string) {
	for word := range strings.FieldsSeq(argument) {
		patterns := []string{word}
		if !strings.Contains(word, "{") {
			patterns = strings.Split(word, ",")
		}
		for _, pattern := range patterns {
			if !strings.HasPrefix(pattern, "!") {
				s.Only = append(s.Only, pattern)
			}
		}
	}
}

// ReadsFiles reports whether a tool is one of the coding agents' own for reading or searching files.
func ReadsFiles(tool string) bool {
	_, searches := searchKeys(tool)
	return searches || tool == "Read" || tool == "read_file"
}

// listsNames reports whether a tool shows the names of files, and nothing that they hold.
func listsNames(tool string) bool {
	return tool == "Glob" || tool == "glob" || tool == "LS" || tool == "list_directory"
}
