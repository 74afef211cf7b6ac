package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assent/assent/internal/agent/disk"
)

// A coding agent keeps everyone's conversations in one folder of the home, beside its settings. In a
// turn, that folder is the session's own, and the settings and the sign-in are mounted into it.

// sessionsFolder holds, in an agent's folder, each session's version of it.
const sessionsFolder = "assent-sessions"

var (
	// settingsFolders are shared, as are the files beside them that keep no history.
	settingsFolders = strings.Fields("agents bin commands extensions hooks local output-styles packages plugins policies prompts rules scripts skills workflows")
	historyMarks    = []string{".jsonl", ".sqlite", ".db", ".log", "history", "state", "cache"}
	// signInFiles stay writable, since an agent renews them.
	signInFiles = []string{".credentials.json", ".claude.json", "auth.json", "oauth_creds.json", "mcp-oauth-tokens.json", "google_accounts.json", "installation_id"}
)

func (t Turn) separateConversations(l turnLayout) error {
	if t.UserHome == "" || t.UserHome == "/" || !disk.Exists(t.UserHome) {
		return nil
	}
	// The example script for Codex notes each session's thread here.
	threads := filepath.Join(t.UserHome, ".local", "state", "assent", "codex-threads")
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		threads = filepath.Join(state, "assent", "codex-threads")
	}
	names := append(strings.Fields(readSmall(filepath.Join(threads, t.Session))), t.Session)
	for _, folder := range append(agentHomes(t.UserHome), threads) {
		folder = disk.RealPath(folder)
		own := filepath.Join(folder, sessionsFolder, t.Session)
		isFirst := !disk.Exists(own)
		err := os.MkdirAll(own, 0o700)
		if err != nil && !disk.Exists(folder) {
			continue // the home cannot be written, so no conversation is kept there
		}
		if err == nil && isFirst && t.Resumed {
			err = adoptEarlierTurns(folder, own, names)
		}
		if err != nil {
			return fmt.Errorf("give the session a folder of its own in %s: %w", folder, err)
		}
		l.kinds[folder], l.sources[folder] = writable, own
		if folder != disk.RealPath(threads) {
			shareSettings(l, folder, own)
		}
	}
	return nil
}

func shareSettings(l turnLayout, folder, own string) {
	for _, entry := range disk.Entries(folder) {
		name, path := entry.Name(), filepath.Join(folder, entry.Name())
		source := disk.RealPath(path)
		info, err := os.Stat(source)
		isShared := err == nil && isSetting(name, info)
		if !isShared {
			continue
		}
		// An earlier turn may have left something else where the mount goes.
		point, err := os.Lstat(filepath.Join(own, name))
		if err == nil && point.Mode().Type() != info.Mode().Type() {
			_ = os.Remove(filepath.Join(own, name))
		}
		l.kinds[path], l.sources[path] = readOnly, source
		if slices.Contains(signInFiles, name) {
			l.kinds[path] = writable
		} else if l.isFreelyWritable(source) {
			l.kinds[source] = readOnly
		}
	}
}

func isSetting(name string, info fs.FileInfo) bool {
	if info.IsDir() {
		return slices.Contains(settingsFolders, name)
	}
	return info.Mode().IsRegular() && !slices.ContainsFunc(historyMarks, func(mark string) bool { return strings.Contains(name, mark) })
}

// adoptEarlierTurns links in the files of a session that began outside the sandbox. Agents put a
// session's name in the paths of its files.
func adoptEarlierTurns(folder, own string, names []string) error {
	return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Name() == sessionsFolder {
			return fs.SkipDir
		}
		relative := strings.TrimPrefix(path, folder)
		if !entry.Type().IsRegular() || !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(relative, name) }) {
			return nil
		}
		err = os.MkdirAll(filepath.Dir(own+relative), 0o700)
		if err != nil {
			return err
		}
		return os.Link(path, own+relative)
	})
}
