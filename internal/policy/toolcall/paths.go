package toolcall

import (
	"cmp"
	"path"
	"strings"
)

// Resolve cleans a path, and makes it absolute if it is relative to an absolute dir. A Windows
// path is known by its shape, or by that of dir, and comes out as FromWindows writes it.
func Resolve(dir, name string) string {
	if rest, isURL := strings.CutPrefix(name, "file:///"); isURL {
		name = "/" + rest
	}
	// Beside a Unix directory, C:/a is only a folder with an odd name.
	if IsWindows(dir) || (dir == "" && IsWindows(name)) {
		dir, name = FromWindows(dir), FromWindows(name)
	}
	switch {
	case name == "~" || strings.HasPrefix(name, "~/"):
		return strings.TrimSuffix("~/"+strings.TrimPrefix(path.Clean("./"+name[1:])+"/", "./"), "/")
	case path.IsAbs(name):
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

// IsWindows reports whether a path is absolute in a way that only Windows has: C:\a, C:/a, /c:/a or \\host\a.
func IsWindows(name string) bool {
	name = strings.TrimPrefix(name, "/")
	onDrive := hasDrive(name) && (len(name) == 2 || name[2] == '\\' || name[2] == '/')
	return onDrive || strings.HasPrefix(name, `\\`)
}

func hasDrive(name string) bool {
	return len(name) >= 2 && name[1] == ':' && 'a' <= name[0]|0x20 && name[0]|0x20 <= 'z'
}

// FromWindows writes a Windows path as Git Bash does, so that C:\Users is /c/Users. A share is
// under /unc. It drops what Windows ignores in a name: a stream, and dots and spaces at its end.
func FromWindows(name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	for _, prefix := range []string{"//?/", "//./"} {
		name = strings.TrimPrefix(name, prefix)
	}
	if onDrive := strings.TrimPrefix(name, "/"); hasDrive(onDrive) {
		name = "/" + strings.ToLower(onDrive[:1]) + "/" + onDrive[2:]
	} else if strings.HasPrefix(name, "//") {
		name = "/unc" + name[1:]
	}
	names := strings.Split(name, "/")
	for i, part := range names {
		file, _, _ := strings.Cut(part, ":")
		names[i] = cmp.Or(strings.TrimRight(file, ". "), part)
	}
	return strings.Join(names, "/")
}

// Uncleaned joins a name to its directory, if the name goes up a folder. After a symbolic link,
// that leads somewhere other than the clean path does.
func Uncleaned(dir, name string) string {
	switch {
	case !strings.Contains("/"+name+"/", "/../") || strings.HasPrefix(name, "~") || IsWindows(dir):
		return ""
	case path.IsAbs(name):
		return name
	}
	return dir + "/" + name
}
