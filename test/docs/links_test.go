package docs

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/assent/assent/internal/util/lazy"
	"github.com/assent/assent/test/check"
)

var (
	fencedBlock = lazy.Regexp("(?ms)^[ >]*```.*?^[ >]*```+ *$")
	codeSpan    = lazy.Regexp("``[^\n]*?``|`[^`\n]*`")
	// link matches an inline link or picture, a link's definition, and an HTML attribute. One group holds the target.
	link       = lazy.Regexp(`(?m)\]\(([^)\s]+)[^)]*\)|^\[[^\]^]+\]: +(\S+)|<[^>]*\b(?:href|src)="([^"]+)"`)
	heading    = lazy.Regexp(`(?m)^#{1,6} +(.*\S)`)
	htmlAnchor = lazy.Regexp(`<a (?:id|name)="([^"]+)"`)
	// notInAnchor is what GitHub drops from a heading: a link's target, and punctuation.
	notInAnchor = lazy.Regexp(`\]\([^)]*\)|[^\pL\pN _-]`)
	namedPage   = lazy.Regexp(`\bdocs/[\w-]+\.md(?:#[\w-]+)?`)
)

func TestEveryLinkAndEveryNamedPageExists(t *testing.T) {
	project := os.DirFS("../..")
	_, err := fs.Stat(project, "docs/cli.md")
	check.NoError(t, err)
	for _, fault := range brokenLinks(t, project) {
		t.Error(fault)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	project := fstest.MapFS{}
	for name, text := range map[string]string{
		"docs/a.md": "# A\n## [actions.NAME]\n## P1. No `run`, [no](a.md) action\n## A\n<a id=\"old\"></a>\n```sh\n# comment\n[code](gone.md)\n```\n",
		"README.md": "[`fine`](docs/a.md#actionsname) [fine](docs/a.md#p1-no-run-no-action) [fine](docs/a.md#a-1) [fine](docs/a.md#old)\n" +
			"[fine](docs) [fine](https://example.com/gone.md) `[code](gone.md)`\n" +
			"[bad](docs/a.md#comment) [bad](#a) ![bad](gone.png \"title\") <img src=\"lost.png\"> [bad](../out.md)\n[bad]: docs/b.md\n",
		"main.go":                  `fail("see docs/a.md, docs/a.md#gone and docs/c.md")`,
		"main_test.go":             "docs/made-up.md",
		"node_modules/x/README.md": "[theirs](gone.md)",
	} {
		project[name] = &fstest.MapFile{Data: []byte(text)}
	}
	check.Equal(t, strings.Join(brokenLinks(t, project), "\n"), `README.md: docs/a.md#comment: no such heading
README.md: #a: no such heading
README.md: gone.png: no such file
README.md: lost.png: no such file
README.md: ../out.md: no such file
README.md: docs/b.md: no such file
main.go: docs/a.md#gone: no such heading
main.go: docs/c.md: no such file`)
}

// brokenLinks follows each link in a Markdown file, and each page of the manual that another source names.
func brokenLinks(t *testing.T, project fs.FS) []string {
	var faults []string
	for _, file := range sources(t, project) {
		content, err := fs.ReadFile(project, file)
		check.NoError(t, err)
		from, targets := ".", namedPage().FindAllString(string(content), -1)
		if path.Ext(file) == ".md" {
			from, targets = file, linksIn(string(content))
		}
		for _, target := range targets {
			if fault := follow(t, project, from, target); fault != "" {
				faults = append(faults, fmt.Sprintf("%s: %s: %s", file, target, fault))
			}
		}
	}
	return faults
}

// sources leaves out what is installed or built, and Go's tests, which make up paths of their own.
func sources(t *testing.T, project fs.FS) []string {
	var files []string
	check.NoError(t, fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		if entry.IsDir() && (hidden || slices.Contains([]string{"node_modules", "dist", "testdata"}, entry.Name())) {
			return fs.SkipDir
		}
		isText := slices.Contains([]string{".md", ".go", ".js", ".ts", ".py", ".html", ".json", ".toml", ".service"}, path.Ext(name))
		if entry.Type().IsRegular() && isText && !strings.HasSuffix(name, "_test.go") {
			files = append(files, name)
		}
		return nil
	}))
	return files
}

func linksIn(page string) []string {
	prose := codeSpan().ReplaceAllString(fencedBlock().ReplaceAllString(page, ""), "")
	var targets []string
	for _, match := range link().FindAllStringSubmatch(prose, -1) {
		targets = append(targets, strings.Join(match[1:], ""))
	}
	return targets
}

// follow says what is wrong with a link in the file from, or nothing. It leaves other sites alone.
func follow(t *testing.T, project fs.FS, from, target string) string {
	address, err := url.Parse(target)
	if err != nil {
		return err.Error()
	}
	if address.IsAbs() {
		return ""
	}
	file := from
	if address.Path != "" {
		file = path.Join(path.Dir(from), address.Path)
	}
	if _, err := fs.Stat(project, file); err != nil {
		return "no such file"
	}
	if address.Fragment == "" || path.Ext(file) != ".md" {
		return ""
	}
	page, err := fs.ReadFile(project, file)
	check.NoError(t, err)
	if !slices.Contains(anchorsIn(string(page)), address.Fragment) {
		return "no such heading"
	}
	return ""
}

// anchorsIn names a page's headings as GitHub does, which numbers those that repeat.
func anchorsIn(page string) []string {
	prose := fencedBlock().ReplaceAllString(page, "")
	var anchors []string
	seen := map[string]int{}
	for _, match := range heading().FindAllStringSubmatch(prose, -1) {
		name := strings.ReplaceAll(strings.ToLower(notInAnchor().ReplaceAllString(match[1], "")), " ", "-")
		anchor := name
		if seen[name] > 0 {
			anchor = fmt.Sprintf("%s-%d", name, seen[name])
		}
		seen[name]++
		anchors = append(anchors, anchor)
	}
	for _, match := range htmlAnchor().FindAllStringSubmatch(prose, -1) {
		anchors = append(anchors, match[1])
	}
	return anchors
}
