package redact

import (
	"slices"
	"strings"
	"unicode"

	"github.com/assent/assent/api"
)

// Others derive paths and names from a call's real arguments. This file keeps its secrets out of those.

// Files masks the call's secrets in what a hook found at its paths. A hook takes any word for a path,
// and may cut it up first. So in a path that names no file, each element is masked unless the masked
// call or one of the known folders shows it. Where the path leads stays visible.
func (m Masked) Files(files []api.DiskFile, known ...string) []api.DiskFile {
	if m.Count == 0 || len(files) == 0 {
		return files
	}
	shown := m.shownWords(known)
	masked := slices.Clone(files)
	for i, file := range files {
		if file.Exists {
			continue
		}
		hidden := map[string]bool{}
		for element := range strings.SplitSeq(file.Path, "/") {
			hidden[element] = !showsAll(shown, element)
		}
		masked[i].Path = withoutElements(file.Path, hidden)
		masked[i].Leads = nil
		for _, lead := range file.Leads {
			masked[i].Leads = append(masked[i].Leads, withoutElements(lead, hidden))
		}
	}
	return masked
}

// IsRevealedBy reports whether a text has a word of one of the call's secrets that the masked call does not show.
func (m Masked) IsRevealedBy(text string) bool {
	if m.Count == 0 {
		return false
	}
	shown := m.shownWords(nil)
	unshown := map[string]bool{}
	for _, word := range plainWords(text) {
		unshown[word] = !shown[word]
	}
	for value := range m.table.masks {
		if slices.ContainsFunc(plainWords(value), func(word string) bool { return unshown[word] }) {
			return true
		}
	}
	return false
}

// shownWords are the words of the masked arguments, and of some other texts.
func (m Masked) shownWords(others []string) map[string]bool {
	shown := map[string]bool{}
	add := func(text string) {
		for _, word := range plainWords(text) {
			shown[word] = true
		}
	}
	for _, n := range m.nodes {
		add(n.text)
	}
	for _, text := range others {
		add(text)
	}
	return shown
}

func showsAll(shown map[string]bool, text string) bool {
	return !slices.ContainsFunc(plainWords(text), func(word string) bool { return !shown[word] })
}

// plainWords are the runs of letters and digits in a text.
func plainWords(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}

func withoutElements(path string, hidden map[string]bool) string {
	elements := strings.Split(path, "/")
	for i, element := range elements {
		if hidden[element] {
			elements[i] = Mask
		}
	}
	return strings.Join(elements, "/")
}
