package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/assent/assent/internal/agent/disk"
)

// One command can close a folder with chmod, so that the next plan cannot look inside, and the next
// command can open it again. So what cannot be looked at is never taken to be missing.

// existsOrHideFolder reports whether a path exists. If a closed folder is in the way, it hides that folder.
func (p *Plan) existsOrHideFolder(path string) bool {
	_, err := os.Lstat(path)
	p.hideIfClosed(path, err)
	return err == nil
}

// hideIfClosed hides the closed folder on the way to a path, if err says that one denied access.
func (p *Plan) hideIfClosed(path string, err error) {
	if !errors.Is(err, fs.ErrPermission) {
		return
	}
	target, _ := follow(path)
	folder := filepath.Dir(target)
	for !disk.Exists(folder) {
		folder = filepath.Dir(folder)
	}
	if p.canWrite(folder) {
		p.Hidden = append(p.Hidden, folder)
	}
}

// checkGitIsOpen refuses a repository whose worktrees cannot be told, since their secrets would not be found.
func checkGitIsOpen(root string, repository disk.Repository) error {
	var records []string
	for folder := root; folder != repository.Top && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		gitDir := disk.GitDirOf(folder)
		if gitDir != "" && !disk.IsFolder(filepath.Join(folder, ".git")) {
			records = append(records, filepath.Join(gitDir, "gitdir"))
		}
	}
	if repository.Top != "" {
		list := filepath.Join(repository.CommonDir, "worktrees")
		records = append(records, list)
		for _, entry := range disk.Entries(list) {
			records = append(records, filepath.Join(list, entry.Name(), "gitdir"))
		}
	}
	for _, record := range records {
		if isClosed(record) {
			return fmt.Errorf("cannot read %s, by which the project's worktrees are known; open it and its folders with `chmod u+rwX`", record)
		}
	}
	return nil
}

// isClosed reports whether a file or a folder may not be read. It opens no pipe, which would never answer.
func isClosed(path string) bool {
	info, err := os.Stat(path)
	if err == nil && (info.IsDir() || info.Mode().IsRegular()) {
		var file *os.File
		file, err = os.Open(path)
		_ = file.Close() // which a nil file takes too
	}
	return errors.Is(err, fs.ErrPermission)
}
