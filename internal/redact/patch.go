package redact

import "strings"

// isPatch reports whether a text is a patch of Codex's, or a unified diff.
func isPatch(s string) bool {
	return startsWith(strings.TrimLeft(s, " \t\r\n"), "*** Begin Patch\n", "*** Begin Patch\r\n") ||
		startsWith(s, "diff --git ", "--- ") && strings.Contains(s, "\n+++ ")
}

// patch reads the lines that a patch has for each file as that file's content.
func (r *reader) patch(s string) []secret {
	var found []secret
	var body viewBuilder
	format := unknownFormat
	endFile := func() {
		text := body.view()
		found = append(found, text.inSource(r.fragments(text.text, format))...)
		body = viewBuilder{}
	}
	for _, line := range lineSpans(s) {
		path, isHeader := patchedFile(line.of(s))
		if isHeader {
			endFile()
			if !strings.HasPrefix(line.of(s), "*** Move to:") || !format.holdsSecrets() {
				format = r.formatOf(path)
			}
			continue
		}
		if strings.HasPrefix(line.of(s), "@@ ") {
			line.start += len("@@ ")
		} else if oneOf(at(s, line.start), "+- ") {
			line.start++
		}
		line.end = min(line.end+len("\n"), len(s))
		body.add(line.of(s), piece{from: line})
	}
	endFile()
	return found
}

// fragments reads lines that need not follow each other, so a quote may be open around any of them.
func (r *reader) fragments(s string, f format) []secret {
	if f == shellScript || f == shellOfSecrets {
		return r.unparsed(s, surroundings{allSecrets: f == shellOfSecrets})
	}
	return r.content(s, f)
}

func patchedFile(line string) (path string, isHeader bool) {
	for _, header := range []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:", "+++ "} {
		path, isHeader = strings.CutPrefix(strings.TrimSpace(line), header)
		if isHeader {
			path, _, _ = strings.Cut(path, "\t")
			return strings.TrimSpace(path), true
		}
	}
	return "", false
}
