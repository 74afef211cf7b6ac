package card

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/policy/toolcall"
)

// verbOverwrite is for a write to a file that the hook has seen.
const verbOverwrite = "overwrite"

// targets finds out what a call's changes would replace.
type targets struct {
	files map[string]api.DiskFile
	cwd   string
	// spellings are all the paths that a tool with one file may take its name for.
	spellings []string
}

func targetsOf(r api.Request) targets {
	all := targets{files: map[string]api.DiskFile{}, cwd: r.Cwd}
	for _, file := range r.Files {
		all.files[file.Path] = file
	}
	if len(r.Files) > 0 && !toolcall.IsPatch(r.Tool) {
		named, _ := toolcall.Files(r.Tool, r.Args, r.Cwd)
		for _, file := range named {
			all.spellings = append(all.spellings, file.Path)
		}
	}
	return all
}

// at returns the file that exists under a name, or the zero value if the hook reported none.
func (all targets) at(name string) api.DiskFile {
	for _, path := range append([]string{toolcall.Resolve(all.cwd, name)}, all.spellings...) {
		file := all.files[path]
		if file.Exists {
			return file
		}
	}
	return api.DiskFile{}
}

// lossOf says what goes when a file is replaced. The noun stands for that file.
func lossOf(file api.DiskFile, noun string) string {
	switch file.Lines {
	case 0: // it is empty, or they were not counted
		return fmt.Sprintf("replaces whatever %s holds, which is not shown", noun)
	case 1:
		return fmt.Sprintf("replaces %s's 1 line, which is not shown", noun)
	}
	return fmt.Sprintf("replaces %s's %d lines, which are not shown", noun, file.Lines)
}

// sighting is one thing that the hook saw at a path, and that the call's text does not show.
type sighting struct {
	icon, path, words string
	names             []string // which follow the words
}

// sightings lists the gravest first, since a card that is too long shows only one.
func (c call) sightings() []sighting {
	lossIsTold := slices.ContainsFunc(c.blocks, func(b block) bool { return b.loss != "" })
	var links, secrets, others []sighting
	for _, file := range c.files {
		if file.Lines > 0 && !lossIsTold { // as by a shell's redirection
			others = append(others, sighting{"⚠️", file.Path, "exists: this " + lossOf(file, "the file"), nil})
		}
		switch {
		case len(file.Leads) == 0:
		case file.Glob:
			others = append(others, sighting{"🔎", file.Path, "matches", file.Leads})
		case strings.ContainsAny(file.Path, "*?"): // a pattern whose matches are not all listed
			links = append(links, sighting{"🔎", file.Path, "stands for, among others,", file.Leads})
		default:
			links = append(links, sighting{"🔗", file.Path, "leads to", file.Leads})
		}
		if len(file.Secrets) > 0 {
			words := "holds " + count(len(file.Secrets), "secret file") + " that this would read:"
			secrets = append(secrets, sighting{"🔑", file.Path, words, file.Secrets})
		}
		if file.Unseen {
			others = append(others, sighting{"❓", file.Path, "may stand for files that the hook could not see", nil})
		}
	}
	return slices.Concat(links, secrets, others)
}

// diskLines writes up to mostLines of what the hook saw, each with up to mostNames, and counts the rest.
func (c call) diskLines(t *Text, mostLines, mostNames, room int) {
	seen := c.sightings()
	for _, s := range seen[:min(len(seen), mostLines)] {
		t.line(s.icon+" ").wordWithin(s.path, room).Plain(" " + s.words)
		separator := " "
		for _, name := range s.names[:min(len(s.names), mostNames)] {
			t.Plain(separator).wordWithin(name, room)
			separator = ", "
		}
		if len(s.names) > mostNames {
			t.Plain(fmt.Sprintf(" and %d more", len(s.names)-mostNames))
		}
	}
	if len(seen) > mostLines {
		t.line("✂️ and " + count(len(seen)-mostLines, "more finding") + " on the disk")
	}
}
