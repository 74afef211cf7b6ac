package card

import (
	"fmt"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/toolcall"
)

// verbOverwrite is for a write to a file that the hook has seen.
const verbOverwrite = "overwrite"

// target is what a hook found where a change puts a whole file. The zero value is that nobody knows.
type target struct {
	absent, exists bool
	lines          int // of a file that exists; 0 if it is empty, or they were not counted
}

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

// at says that a file is absent only if the hook looked at every path that its name may mean.
func (all targets) at(name string) target {
	absent := true
	for _, path := range append([]string{toolcall.Resolve(all.cwd, name)}, all.spellings...) {
		file, looked := all.files[path]
		if file.Exists {
			return target{exists: true, lines: file.Lines}
		}
		absent = absent && looked && !file.Unseen
	}
	return target{absent: absent}
}

// verb words a write of a whole file by what is known to be there.
func (at target) verb() string {
	switch {
	case at.exists:
		return verbOverwrite
	case at.absent:
		return toolcall.VerbCreate
	}
	return toolcall.VerbWrite
}

// loss says what the file holds now, to follow a block's label. It is empty unless the file exists.
func (at target) loss(file string) string {
	switch {
	case !at.exists:
		return ""
	case at.lines == 1:
		return fmt.Sprintf(" (replaces %s's 1 line, which is not shown)", file)
	case at.lines > 1:
		return fmt.Sprintf(" (replaces %s's %d lines, which are not shown)", file, at.lines)
	}
	return fmt.Sprintf(" (replaces whatever %s holds, which is not shown)", file)
}

// sighting is one thing that the hook saw at a path, and that the call's text does not show.
type sighting struct {
	icon, path, words string
	names             []string // which follow the words
}

// sightings lists links first, then secrets: a card that is too long shows only the first.
func sightings(files []api.DiskFile) []sighting {
	var links, secrets, others []sighting
	for _, file := range files {
		switch {
		case len(file.Leads) > 0 && file.Glob:
			others = append(others, sighting{"🔎", file.Path, "matches", file.Leads})
		case len(file.Leads) > 0:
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
	seen := sightings(c.files)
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
