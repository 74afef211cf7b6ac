package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing/fstest"
	"time"
)

const plain, executable fs.FileMode = 0o644, 0o755

type file struct {
	name string
	mode fs.FileMode
	data []byte
}

func under(dir string, files []file) (moved []file) {
	for _, f := range files {
		moved = append(moved, file{dir + "/" + f.name, f.mode, f.data})
	}
	return moved
}

// tree holds the files and their directories, with nothing of the builder's own: no owner, umask or clock.
func tree(files []file, date time.Time) fs.FS {
	all := fstest.MapFS{}
	for _, f := range files {
		all[f.name] = &fstest.MapFile{Data: f.data, Mode: f.mode, ModTime: date}
		for i, c := range f.name {
			if c == '/' {
				all[f.name[:i]] = &fstest.MapFile{Mode: fs.ModeDir | executable, ModTime: date}
			}
		}
	}
	return all
}

func tarOf(files []file, date time.Time) ([]byte, error) {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	err := errors.Join(archive.AddFS(tree(files, date)), archive.Close(), compressed.Close())
	return out.Bytes(), err
}

func zipOf(files []file, date time.Time) ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	err := errors.Join(archive.AddFS(tree(files, date)), archive.Close())
	return out.Bytes(), err
}

// debian makes a package: an ar archive of the format's version, the control files and the contents.
func (r release) debian(arch string, installed []file) ([]byte, error) {
	size := 0
	for _, f := range installed {
		size += len(f.data)/1024 + 1
	}
	// With a tilde, a pre-release sorts before its release.
	fields := map[string]string{"version": strings.Replace(r.version[1:], "-", "~", 1), "arch": arch, "size": strconv.Itoa(size)}
	control, err := readFiles(filepath.Join(r.checkout, "packaging", "debian"), "*")
	if err != nil {
		return nil, err
	}
	for i, f := range control {
		if f.name == "control" {
			control[i].data = []byte(os.Expand(string(f.data), func(name string) string { return fields[name] }))
		} else {
			control[i].mode = executable
		}
	}
	controlTar, controlErr := tarOf(control, r.date)
	dataTar, dataErr := tarOf(installed, r.date)
	out := []byte("!<arch>\n")
	for _, member := range []file{{"debian-binary", plain, []byte("2.0\n")}, {"control.tar.gz", plain, controlTar}, {"data.tar.gz", plain, dataTar}} {
		out = fmt.Appendf(out, "%-16s%-12d%-6d%-6d%-8o%-10d`\n%s%s",
			member.name, r.date.Unix(), 0, 0, member.mode, len(member.data), member.data, "\n"[:len(member.data)%2])
	}
	return out, errors.Join(controlErr, dataErr)
}
