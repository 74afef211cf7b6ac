package sandbox

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/assent/assent/internal/agent/disk"
	"github.com/assent/assent/internal/policy/secretfile"
)

// An agent's own file tools see the machine's /tmp, and its commands see the plan's Temp. What a
// command line names in /tmp is carried between the two, and nothing else is.

const (
	maxCopiedSize    = 64 << 20
	maxCopiedEntries = 1000
	// mountPointMode tells the folders that Temp has only as mount points from those that a command made.
	mountPointMode = 0o500
)

// namedInTemp returns the entries at the top of /tmp that a command may mean.
func namedInTemp(dir string, argv []string) []string {
	words := strings.FieldsFunc(dir+" "+strings.Join(argv, " "), func(c rune) bool { return strings.ContainsRune(" \t\n\"'`;&|<>()=,:\\", c) })
	worksThere := slices.Contains(words, "/tmp") || slices.Contains(words, "/tmp/")
	var names []string
	for _, word := range words {
		for _, prefix := range []string{"/tmp/", "$TMPDIR/", "${TMPDIR}/"} {
			rest, inTemp := strings.CutPrefix(word, prefix)
			if inTemp || worksThere {
				name, _, _ := strings.Cut(strings.TrimPrefix(rest, "./"), "/")
				names = append(names, name)
			}
		}
	}
	return slices.DeleteFunc(sortedSet(names), func(name string) bool {
		isKerberosTicket := strings.HasPrefix(name, "krb5cc")
		return name == "" || name[0] == '.' || isKerberosTicket || strings.HasPrefix(name, "assent-sandbox-") || secretfile.IsFile(name)
	})
}

// topInTemp returns the entry at the top of the machine's /tmp that holds a path, or "".
func topInTemp(path string) string {
	rest, inTemp := strings.CutPrefix(path, systemTemp()+"/")
	if !inTemp || disk.Holds(tempStore(), path) {
		return ""
	}
	name, _, _ := strings.Cut(rest, "/")
	return filepath.Join(systemTemp(), name)
}

// copyIntoTemp copies the user's named files into Temp. It returns the folders of the machine's /tmp that
// are to be shown read-only: those that are named, or that hold the project, the home or programs.
func (p *Plan) copyIntoTemp(names []string) ([]string, error) {
	temp, err := os.OpenRoot(p.Temp)
	if err != nil {
		return nil, fmt.Errorf("cannot open the sandbox's temporary folder: %w", err)
	}
	defer func() { _ = temp.Close() }()
	var shown []string
	for _, path := range slices.Concat(p.Writable, p.Hidden, []string{p.userHome}, filepath.SplitList(os.Getenv("PATH"))) {
		if top := topInTemp(filepath.Clean(path)); disk.IsFolder(top) {
			shown = append(shown, top)
		}
	}
	for _, name := range names {
		outside := filepath.Join(systemTemp(), name)
		if slices.Contains(shown, outside) || within(p.Hidden, outside) {
			continue
		}
		inside, err := temp.Lstat(name)
		if err == nil && inside.Mode() == fs.ModeDir|mountPointMode && !disk.Exists(outside) {
			_ = temp.Remove(name)
		}
		madeInside := err == nil && inside.IsDir() && inside.Mode().Perm() != mountPointMode
		info, err := os.Lstat(outside)
		switch {
		case err != nil: // there is nothing to bring in
		case !isOwn(info) || p.wasShared(name, info):
		case info.IsDir() && !madeInside:
			shown = append(shown, outside)
		default:
			copyNewer(temp, outside)
		}
	}
	shown = sortedSet(shown)
	for _, folder := range shown {
		name := filepath.Base(folder)
		if !disk.IsFolder(filepath.Join(p.Temp, name)) {
			_ = temp.Remove(name) // a link there would send the mount elsewhere
			_ = temp.Mkdir(name, mountPointMode)
		}
	}
	return shown, nil
}

// copyNewer copies a file or a folder of /tmp into temp. What it cannot copy is missing inside, and the command says so.
func copyNewer(temp *os.Root, outside string) {
	entries := 0
	_ = filepath.WalkDir(outside, func(path string, entry fs.DirEntry, err error) error {
		entries++
		goesOn := err == nil && entries <= maxCopiedEntries
		if !goesOn {
			return fs.SkipAll
		}
		if entry.Type().IsRegular() && !secretfile.Is(path) {
			_ = copyFileIfNewer(temp, path)
		}
		return nil
	})
}

func copyFileIfNewer(temp *os.Root, outside string) error {
	name := strings.TrimPrefix(outside, systemTemp()+"/")
	source, err := openWithoutLinks(outside, unix.O_RDONLY|unix.O_NONBLOCK)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if !isOwn(info) || info.Size() > maxCopiedSize {
		return nil
	}
	inside, err := temp.Lstat(name)
	if err == nil && !info.ModTime().After(inside.ModTime()) {
		return nil
	}
	_ = temp.MkdirAll(filepath.Dir(name), 0o700)
	_ = temp.Remove(name)
	copied, err := temp.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	defer func() { _ = copied.Close() }()
	if _, err := io.Copy(copied, source); err != nil {
		return err
	}
	return temp.Chtimes(name, time.Time{}, info.ModTime())
}

// receipt is a further link to a file that was shared, by which it is known as the sandbox's own.
func (p *Plan) receipt(name string) string {
	return filepath.Join(filepath.Dir(p.Temp), "shared-"+name)
}

func (p *Plan) wasShared(name string, outside fs.FileInfo) bool {
	receipt, err := os.Lstat(p.receipt(name))
	return err == nil && os.SameFile(receipt, outside)
}

// linkOutOfTemp links the named files at the top of Temp into the machine's /tmp. It replaces only what it
// put there itself, and returns a note for each file that the command changed and that it could not share.
func (p *Plan) linkOutOfTemp(names []string, started time.Time) (notes []string) {
	for _, name := range names {
		inside, outside := filepath.Join(p.Temp, name), filepath.Join(systemTemp(), name)
		own, err := os.Lstat(inside)
		isFile := err == nil && own.Mode().IsRegular()
		other, err := os.Lstat(outside)
		isFree := err != nil
		switch {
		case isFree && !isFile:
			continue
		case isFree:
		case isFile && os.SameFile(own, other):
			continue
		case p.wasShared(name, other):
			_ = os.Remove(outside)
		default:
			if isFile && own.ModTime().After(started) && !own.ModTime().Equal(other.ModTime()) {
				notes = append(notes, fmt.Sprintf("%s is unchanged outside the sandbox; what the command wrote is in %s", outside, inside))
			}
			continue
		}
		// The receipt is out of the command's reach, so it is still what it was seen to be when it is linked.
		receipt := p.receipt(name)
		_ = os.Remove(receipt)
		_ = os.Link(inside, receipt)
		if disk.IsRegular(receipt) {
			_ = os.Link(receipt, outside)
		}
	}
	return notes
}
