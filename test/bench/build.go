package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// releasedCommit is the version that the targets compare with.
const releasedCommit = "be0856c"

// version is the programs that were built from one source tree.
type version struct {
	assent string
	caller string // test/bench/caller, with that tree's client
}

// sourceRoot finds the checkout that holds the working directory.
func sourceRoot(ctx context.Context) (string, error) {
	module, err := output(exec.CommandContext(ctx, "go", "env", "GOMOD"))
	if err != nil {
		return "", err
	}
	root := filepath.Dir(module)
	if _, err := os.Stat(filepath.Join(root, "test", "bench", "caller")); err != nil {
		return "", errors.New("the benchmark builds the gate from source; run it inside a checkout of Assent")
	}
	return root, nil
}

// buildToday builds the checkout as it stands, with or without the means to profile the gate.
func buildToday(ctx context.Context, root, into string, profiled bool) (version, error) {
	added := map[string]string{}
	if profiled {
		added[filepath.Join(root, "cmd", "assent", "profile.go")] = filepath.Join(root, "test", "bench", "testdata", "profile.go")
	}
	return build(ctx, root, into, added)
}

// buildCommit builds a commit of the checkout, and today's caller with that commit's client.
func buildCommit(ctx context.Context, root, into, commit string) (version, error) {
	tree, err := exportCommit(ctx, root, commit)
	if err != nil {
		return version{}, fmt.Errorf(`%w; fetch the whole history, or leave that version out with -released ""`, err)
	}
	added := map[string]string{}
	for _, name := range []string{"caller", "load"} {
		files, err := filepath.Glob(filepath.Join(root, "test", "bench", name, "*.go"))
		if err != nil {
			return version{}, err
		}
		for _, file := range files {
			added[filepath.Join(tree, "test", "bench", name, filepath.Base(file))] = file
		}
	}
	return build(ctx, tree, into, added)
}

// exportCommit keeps a commit's files in the user's cache folder, since Go compiles them again at a new path.
func exportCommit(ctx context.Context, root, commit string) (tree string, err error) {
	id, err := output(exec.CommandContext(ctx, "git", "-C", root, "rev-parse", "--short", "--verify", "--end-of-options", commit+"^{commit}"))
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	tree = filepath.Join(cache, "assent-bench", id)
	if _, err := os.Stat(tree); err == nil {
		return tree, nil
	}
	partial := fmt.Sprintf("%s.%d", tree, os.Getpid())
	if err := os.MkdirAll(partial, 0o700); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(partial)) }()
	archive := filepath.Join(partial, "source.tar")
	if _, err := output(exec.CommandContext(ctx, "git", "-C", root, "archive", "--prefix", "source/", "-o", archive, id)); err != nil {
		return "", err
	}
	if _, err := output(exec.CommandContext(ctx, "tar", "-xf", archive, "-C", partial)); err != nil {
		return "", err
	}
	return tree, os.Rename(filepath.Join(partial, "source"), tree)
}

// build compiles a tree as for a release, and as if each key of overlay were a file with the content of its value.
func build(ctx context.Context, tree, into string, overlay map[string]string) (version, error) {
	dir, err := os.MkdirTemp(into, "programs")
	if err != nil {
		return version{}, err
	}
	text, err := json.Marshal(map[string]any{"Replace": overlay})
	if err != nil {
		return version{}, err
	}
	overlayFile := filepath.Join(dir, "overlay.json")
	if err := os.WriteFile(overlayFile, text, 0o600); err != nil {
		return version{}, err
	}
	compile := exec.CommandContext(ctx, "go", "build", "-C", tree, "-buildvcs=false", "-ldflags=-s -w", "-overlay", overlayFile, "-o", dir,
		"./cmd/assent", "./test/bench/caller")
	compile.Env = append(os.Environ(), "CGO_ENABLED=0")
	if _, err := output(compile); err != nil {
		return version{}, err
	}
	v := version{assent: filepath.Join(dir, "assent"), caller: filepath.Join(dir, "caller")}
	return v, uncache(v.assent)
}

// output runs a command, and returns what it printed. An error has its complaint.
func output(command *exec.Cmd) (string, error) {
	var complaint strings.Builder
	command.Stderr = &complaint
	printed, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", command, err, strings.TrimSpace(complaint.String()))
	}
	return strings.TrimSpace(string(printed)), nil
}
