package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/assent/assent/internal/policy/toolcall"
)

// File is a path that a part of a script names.
type File struct {
	Path   string          // absolute and clean; may hold wildcards
	Access toolcall.Access // empty if the command may read it or write it
	Tree   bool            // if it is a folder, all that it holds is removed or replaced
	// Implied marks the directory that a command runs in, which it may read without naming it.
	Implied bool
	// Vague marks an argument of a program that is not known. It may be no file at all.
	Vague bool
	// CheckedOut is the word that `git checkout` is given. If that names a file, the file loses its changes.
	CheckedOut string
	// Redirected marks the target of ">".
	Redirected bool

	// These are as in toolcall.File.
	Uncleaned                   string
	NamesOnly, Replaced, Sought bool
	Search                      *toolcall.Search
}

// operands lists every argument that could be a path, with what the command would do to it. Their
// paths are still relative to wherever it runs.
func (r *reader) operands(program string, u usage) []File {
	if u.namesNoFile {
		return nil
	}
	var flags, names, values []string
	for i, arg := range u.paths {
		if arg.Text == "--" {
			names = append(names, texts(u.paths[i+1:])...)
			break
		}
		if strings.HasPrefix(arg.Text, "-") {
			flags = append(flags, arg.Text)
		} else if arg.Text != "" {
			names = append(names, arg.Text)
		}
		values = append(values, r.embeddedPaths(arg.Text)...)
	}
	here := File{Path: joinDir(u.dir, "."), Access: toolcall.AccessRead, Implied: u.dir == "", NamesOnly: true}
	if u.dir != "" && u.does != Look && u.does != Edit {
		here.Access, here.Vague = "", true
	}
	if u.searchesHere && u.search != nil {
		here.Search, here.NamesOnly = u.search, u.namesOnly
	}
	list := []File{here}
	if program == "cd" { // it reads nothing where it starts
		list = nil
	}
	add := func(access toolcall.Access, names ...string) {
		for _, name := range names {
			if !isStream(name) {
				list = append(list, File{
					Path: joinDir(u.dir, name), Access: access, Tree: access == toolcall.AccessDelete,
					Vague: u.vague, NamesOnly: u.namesOnly, Search: u.search,
				})
				if u.restores {
					list[len(list)-1].CheckedOut = name
				}
			}
		}
	}
	switch {
	case isAmong(program, "cp mv ln install rsync") && len(names) > 0:
		add("", values...)
		return append(list, r.transferredFiles(program, u, flags, names, values)...)
	case program == "find" && u.access == toolcall.AccessDelete && !slices.Equal(flags, []string{"-delete"}):
		// Tests narrow it down, so the starting points themselves may stay.
		add(toolcall.AccessWrite, names...)
		for _, folder := range names {
			add(u.access, folder+"/"+AnyFolders)
			list[len(list)-1].Tree = false
		}
	case u.access == toolcall.AccessDelete: // no option of these names a file to delete
		add(u.access, names...)
		if slices.ContainsFunc(flags, HasWildcard) {
			add(u.access, string(Any))
		}
	default:
		add(u.access, names...)
		u.restores = false
		add(u.access, values...)
		u.vague = false
		add(toolcall.AccessWrite, u.writes...)
	}
	return list
}

// joinDir puts a relative name under a directory, which may be empty.
func joinDir(dir, name string) string {
	if dir == "" || strings.HasPrefix(name, "/") {
		return name
	}
	return dir + "/" + name
}

// embeddedPaths finds the paths inside an argument: --file=X, of=X, -oX, @X and HEAD:X.
func (r *reader) embeddedPaths(text string) (names []string) {
	if strings.Contains(text, "://") && !strings.Contains(text, "file://") && !strings.Contains(text, "/../") {
		return nil
	}
	for _, separator := range []string{"=", "@", ":"} {
		// Words with spaces are prose or code, except as an option's value.
		before, value, _ := strings.Cut(text, separator)
		if value != "" && (!strings.ContainsAny(value, " \n") || (separator == "=" && strings.HasPrefix(before, "--"))) {
			names = append(names, r.expandHome(value))
		}
	}
	if len(text) > 2 && text[0] == '-' && text[1] != '-' {
		names = append(names, text[2:])
		if at := strings.IndexAny(text, "/."+string(Any)); at > 2 {
			names = append(names, text[at:])
		}
	} else if strings.HasPrefix(text, "-") && HasUnknown(text) {
		names = append(names, string(Any))
	}
	return names
}

// hasFlag reports whether one of the short options, or a long one with one of the prefixes, is given.
func hasFlag(flags []string, short string, long ...string) bool {
	return slices.ContainsFunc(flags, func(flag string) bool {
		if !strings.HasPrefix(flag, "--") {
			return strings.ContainsAny(flag, short)
		}
		return slices.ContainsFunc(long, func(prefix string) bool { return strings.HasPrefix(flag, prefix) })
	})
}

// transferredFiles lists the files of a copy, a move or a link. The destination may be a folder to put them in.
func (r *reader) transferredFiles(name string, u usage, flags, names, values []string) (list []File) {
	sources, targets := names[:len(names)-1], names[len(names)-1:]
	source := toolcall.AccessRead
	switch {
	case name != "rsync" && hasFlag(flags, "tS", "--t", "--su"): // the destination may be any of them
		sources, targets = names, slices.Concat(names[:min(len(names), 4)], targets, values[:min(len(values), 4)])
	case len(names) == 1:
		sources, targets = names, []string{"./"}
	}
	switch name {
	case "mv":
		source = toolcall.AccessDelete
	case "ln": // a link gives a way to write
		source = ""
	}
	folders := name == "mv" || name == "ln" || hasFlag(flags, "rRa", "--rec", "--ar")
	for _, from := range sources {
		list = append(list, File{Path: from, Access: source, Tree: name == "mv", Search: u.search, Vague: u.vague})
		for _, to := range targets {
			if !r.spend(0, len(to)) {
				return list
			}
			base := path.Base(from)
			if name == "rsync" && strings.HasSuffix(from, "/") {
				base = "."
			}
			list = append(list, File{Path: to + "/" + base, Access: toolcall.AccessWrite, Tree: folders})
		}
	}
	for _, to := range targets {
		if !isStream(to) {
			list = append(list, File{Path: to, Access: toolcall.AccessWrite, Tree: folders && !strings.HasSuffix(to, "/")})
		}
	}
	return list
}
