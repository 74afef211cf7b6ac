// Package config reads the home: its settings in assent.toml, and the files that hold tokens.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The environment variables.
const (
	EnvHome      = "ASSENT_HOME"
	EnvURL       = "ASSENT_URL"
	EnvToken     = "ASSENT_TOKEN"
	EnvTokenFile = "ASSENT_TOKEN_FILE"
)

// Home is the absolute path of the directory that holds Assent's files. It need not exist.
type Home string

// FindHome returns the named directory, or else the one in ASSENT_HOME, or else the default.
func FindHome(named string) (Home, error) {
	if named == "" {
		named = os.Getenv(EnvHome)
	}
	if named == "" {
		return DefaultHome()
	}
	dir, err := filepath.Abs(expandTilde(named))
	return Home(dir), err
}

// DefaultHome is the home of someone who names none.
func DefaultHome() (Home, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("there is no default home (%w); name one with --home or %s", err, EnvHome)
	}
	return Home(filepath.Join(dir, "assent")), nil
}

// Create makes the home, for its owner alone, unless it exists.
func (h Home) Create() error {
	if err := os.MkdirAll(string(h), 0o700); err != nil {
		return fmt.Errorf("cannot create the home: %w; name another with --home", err)
	}
	return nil
}

// ConfigFile is the path of assent.toml.
func (h Home) ConfigFile() string { return h.Resolve("assent.toml") }

// AgentTokenFile is the path of the token that an agent's commands use by default.
func (h Home) AgentTokenFile() string { return h.Resolve("agent.token") }

// URLFile is the path of the address that `connect` saved.
func (h Home) URLFile() string { return h.Resolve("gate.url") }

// Resolve makes a path absolute, reading a relative one from the home.
func (h Home) Resolve(path string) string {
	path = expandTilde(path)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(string(h), path)
}

// SavedURL returns the address that `connect` saved, or "".
func (h Home) SavedURL() (string, error) {
	text, err := readFile(h.URLFile())
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(text)), err
}

func expandTilde(path string) string {
	rest, tilde := strings.CutPrefix(path, "~")
	if dir, err := os.UserHomeDir(); err == nil && tilde && (rest == "" || os.IsPathSeparator(rest[0])) {
		return filepath.Join(dir, rest)
	}
	return path
}
