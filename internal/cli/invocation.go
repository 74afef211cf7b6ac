package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/redact"
)

// spell rewrites each `assent …` in a message into a command that works as printed.
func (a *app) spell(message string) string {
	return strings.ReplaceAll(message, "`assent ", "`"+a.invocation()+" ")
}

// advise prints one of the program's own sentences on standard error.
func (a *app) advise(message string) { warn("%s", redact.Line(a.spell(message))) }

// invocation starts this program, with this home, from any directory in a new terminal.
func (a *app) invocation() string {
	home, err := config.FindHome(a.homeFlag)
	if usual, _ := config.DefaultHome(); err != nil || home == usual {
		return program()
	}
	return program() + " --home " + quotePath(string(home))
}

func program() string {
	self, err := os.Executable()
	if err != nil {
		return "assent"
	}
	if build, ok := debug.ReadBuildInfo(); ok && builtByGoRun(self) {
		return goRun(build)
	}
	if found, err := exec.LookPath("assent"); err == nil && sameFile(found, self) {
		return "assent"
	}
	if quoted := quotePath(self); runtime.GOOS == "windows" && quoted != self {
		return "& " + quoted
	}
	return quotePath(self)
}

// builtByGoRun recognises the go command's work directory and its build cache.
func builtByGoRun(executable string) bool {
	return regexp.MustCompile(`(/go-build\d+/b\d+/exe|/[0-9a-f]{64}-d)/[^/]+$`).MatchString(filepath.ToSlash(executable))
}

func goRun(build *debug.BuildInfo) string {
	if build.Main.Sum != "" {
		return "go run " + build.Path + "@" + build.Main.Version
	}
	dir, _ := os.Getwd()
	target := "." + strings.TrimPrefix(build.Path, build.Main.Path)
	if _, err := os.Stat(target); err != nil {
		target = build.Path
	}
	return "go -C " + quotePath(dir) + " run " + target
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// quotePath quotes for the user's shell, which on Windows is taken to be PowerShell.
func quotePath(path string) string {
	if runtime.GOOS != "windows" {
		return quoteWord(path)
	}
	if plainWord(strings.ReplaceAll(path, `\`, "/")) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", "''") + "'"
}

// commandLine is the Bash text for exactly this argument vector.
func commandLine(argv []string) string {
	words := []string{quoteWord(argv[0])}
	for _, arg := range argv[1:] {
		// After the first word, a keyword or an = means nothing to the shell.
		if !plainWord(arg) {
			arg = quoteWord(arg)
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}

func plainWord(word string) bool {
	return word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-") == ""
}

func quoteWord(word string) string {
	// A script stays on its lines, where people can read it and secrets in it are recognised.
	layout := func(c rune) bool { return c == '\n' || c == '\t' }
	unprintable := func(c rune) bool { return c == utf8.RuneError || (!unicode.IsPrint(c) && !layout(c)) }
	if strings.ContainsFunc(word, layout) && !strings.ContainsFunc(word, unprintable) {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	quoted, err := syntax.Quote(word, syntax.LangBash)
	if err != nil {
		panic(err) // only a NUL cannot be quoted, and no argument or path holds one
	}
	return quoted
}
