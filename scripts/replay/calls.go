package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/assent/assent/internal/policy/toolcall"
)

// call is one line of the file.
type call struct {
	Session, Tool   string
	Args            json.RawMessage
	Cwd, Root, Risk string

	line int
}

func readCalls(file string) ([]call, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var calls []call
	for i, line := range bytes.Split(bytes.TrimPrefix(text, []byte("\uFEFF")), []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		c := call{line: i + 1}
		err := json.Unmarshal(line, &c)
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w; write one JSON object on each line", file, c.line, err)
		}
		c.Root = cmp.Or(c.Root, c.Cwd)
		if c.Tool == "" || c.Args == nil || !path.IsAbs(c.Cwd) || !path.IsAbs(c.Root) {
			return nil, fmt.Errorf("%s, line %d: a call needs tool, args and an absolute cwd", file, c.line)
		}
		c.Cwd, c.Root = path.Clean(c.Cwd), path.Clean(c.Root)
		calls = append(calls, c)
	}
	if len(calls) == 0 {
		return nil, fmt.Errorf("%s holds no calls", file)
	}
	return calls, nil
}

// needsWords recognises questions and plans, which are meant for a person whatever the rules.
func (c call) needsWords() bool { return c.Tool == "AskUserQuestion" || c.Tool == "ExitPlanMode" }

// subject is the call's command or its arguments, with paths as they were recorded.
func (c call) subject(scratch string) string {
	return strings.ReplaceAll(cmp.Or(toolcall.Read(c.Args).Command, string(c.Args)), scratch, "")
}

// moveUnder rewrites the calls so that their projects are inside scratch, and makes each an empty
// repository there, for the hook to look at. It returns the home that the first of them is in.
func moveUnder(scratch string, calls []call) (home string, err error) {
	var tops []string
	for _, c := range calls {
		for _, dir := range []string{c.Root, c.Cwd} {
			top, _, _ := strings.Cut(dir[1:], "/")
			tops = append(tops, regexp.QuoteMeta(top))
			home = cmp.Or(home, regexp.MustCompile(`^/(home|Users)/[^/]+`).FindString(dir))
		}
	}
	slices.Sort(tops)
	absolute := regexp.MustCompile(`(^|[\s"'=:(]|\\n)(/(?:` + strings.Join(slices.Compact(tops), "|") + `)\b)`)
	for i := range calls {
		c := &calls[i]
		c.Args = absolute.ReplaceAll(c.Args, []byte("${1}"+scratch+"${2}"))
		c.Cwd, c.Root = filepath.Join(scratch, c.Cwd), filepath.Join(scratch, c.Root)
		for _, dir := range []string{c.Cwd, filepath.Join(c.Root, ".git")} {
			err := os.MkdirAll(dir, 0o700)
			if err != nil {
				return "", err
			}
		}
	}
	home = filepath.Join(scratch, cmp.Or(home, "home/user"))
	return home, os.MkdirAll(home, 0o700)
}
