// Package autostart has the user's service manager start the gate at login.
package autostart

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assent/assent/internal/agent/hook/userfile"
)

// marker tells a file of ours from one that a person wrote under the same name.
const marker = "Written by assent service install, which replaces it."

// stopSeconds is how long the manager lets the gate stop by itself, which lets running actions finish.
const stopSeconds = 45

// Service is the gate's entry in one service manager.
type Service struct {
	// Path is the file that describes it.
	Path    string
	manager manager
}

type manager interface {
	tool() string
	describe(program, home string, env []Variable) (string, error)
	// write stores the description and the variables, where only this user can read the latter.
	write(path, description, home string, env []Variable) error
	start(ctx context.Context, path string) error
	stop(ctx context.Context) error
	forget(ctx context.Context) error // once the file is gone
	logs(home string) string
}

// For returns this user's service on an operating system, as runtime.GOOS names it.
func For(goos string) (Service, error) {
	switch goos {
	case "linux":
		return newSystemd()
	case "darwin":
		return newLaunchd()
	}
	return Service{}, fmt.Errorf("only systemd and launchd are supported; on %s, have the system run `assent serve` at login", goos)
}

// Installed reports whether the service's file is there, and is ours.
func (s Service) Installed() (bool, error) {
	text, err := userfile.Read(s.Path)
	if err == nil && len(text) > 0 && !bytes.Contains(text, []byte(marker)) {
		err = fmt.Errorf("%s was not written by this command, and was left as it is; remove it first, or manage it with %s", s.Path, s.manager.tool())
	}
	return err == nil && len(text) > 0, err
}

// Check returns the error that Install would give before it changed anything.
func (s Service) Check(program, home string, env ...Variable) error {
	_, err := s.prepare(program, home, env)
	return err
}

func (s Service) prepare(program, home string, env []Variable) (description string, err error) {
	for _, path := range []string{program, home} {
		if !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl) {
			return "", fmt.Errorf("a service cannot use the path %q; choose one with no control characters, in UTF-8", path)
		}
	}
	for _, variable := range env {
		if err := variable.check(); err != nil {
			return "", err
		}
	}
	if _, err := exec.LookPath(s.manager.tool()); err != nil {
		return "", fmt.Errorf("this machine has no %s; have its own service manager run `assent serve`", s.manager.tool())
	}
	if _, err := s.Installed(); err != nil {
		return "", err
	}
	return s.manager.describe(program, home, env)
}

// Install has program serve a home with these variables, now and at each login, in place of any
// earlier service.
func (s Service) Install(ctx context.Context, program, home string, env ...Variable) error {
	description, err := s.prepare(program, home, env)
	if err != nil {
		return err
	}
	if err := s.manager.write(s.Path, description, home, env); err != nil {
		return err
	}
	if err := s.manager.start(ctx, s.Path); err != nil {
		return fmt.Errorf("wrote %s, but the service did not start: %w; run this again in a login session of your own, without sudo", s.Path, err)
	}
	return nil
}

// Uninstall stops the service and removes its file. It leaves the home alone.
func (s Service) Uninstall(ctx context.Context) (removed bool, err error) {
	if installed, err := s.Installed(); !installed {
		return false, err
	}
	stopped := s.manager.stop(ctx)
	if err := os.Remove(s.Path); err != nil {
		return false, errors.Join(stopped, err)
	}
	if stopped != nil {
		return true, fmt.Errorf("removed %s, but a gate that it started may still be running: %w", s.Path, stopped)
	}
	return true, s.manager.forget(ctx)
}

// Logs says where to read what the gate logs.
func (s Service) Logs(home string) string { return s.manager.logs(home) }

func run(ctx context.Context, tool string, args ...string) error {
	output, err := exec.CommandContext(ctx, tool, args...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("`%s %s` failed (%w): %s", tool, strings.Join(args, " "), err, bytes.TrimSpace(output))
	}
	return nil
}
