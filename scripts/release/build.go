package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assent/assent/scripts/sdkbuild"
)

const program = "./cmd/assent"

// release is one version of one checkout.
type release struct {
	checkout, version string
	date              time.Time // of every file in every archive
	manual            []file
}

func newRelease(checkout, version string) (r release, err error) {
	r = release{checkout: checkout, version: version}
	if _, err := os.Stat(filepath.Join(checkout, program)); err != nil {
		return r, fmt.Errorf("%w; run this at the top of the checkout", err)
	}
	epoch := os.Getenv("SOURCE_DATE_EPOCH")
	if epoch == "" {
		if epoch, err = r.command(nil, "git", "log", "-1", "--format=%ct"); err != nil {
			return r, fmt.Errorf("%w; outside a git checkout, set SOURCE_DATE_EPOCH", err)
		}
	}
	seconds, err := strconv.ParseInt(epoch, 10, 64)
	if err != nil {
		return r, fmt.Errorf("SOURCE_DATE_EPOCH must be seconds since 1970: %w", err)
	}
	r.date = time.Unix(seconds, 0).UTC()
	r.manual, err = readFiles(checkout, "README.md", "CHANGELOG.md", "LICENSE*", "docs/*.md")
	return r, err
}

func (r release) command(env []string, name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = r.checkout, append(os.Environ(), env...), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", name, args[0], err)
	}
	return strings.TrimSpace(string(output)), nil
}

// build adds one target's files.
func (r release) build(target string, artifacts map[string][]byte) error {
	system, arch, isProgram := strings.Cut(target, "/")
	if isProgram {
		return r.buildProgram(system, arch, artifacts)
	}
	sdks := sdkbuild.Build{Checkout: r.checkout, Version: r.version[1:], Date: r.date}
	buildSDK := sdks.NPMPackage
	if target == "wheel" {
		buildSDK = sdks.Wheel
	}
	built, err := buildSDK(context.Background())
	if err != nil {
		return fmt.Errorf("%w\nTo release without it, leave %s out of -targets", err, target)
	}
	artifacts[built.Name] = built.Data
	return nil
}

// buildProgram adds one system's archive, and for Linux its Debian package.
func (r release) buildProgram(system, arch string, artifacts map[string][]byte) error {
	// What the builder's own environment says of these must not reach the binary.
	env := []string{"GOOS=" + system, "GOARCH=" + arch, "CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly", "GOWORK=off"}
	binary, err := r.compile(env)
	if err != nil {
		return err
	}
	notices, err := r.notices(env)
	if err != nil {
		return err
	}
	docs := append(slices.Clone(r.manual), notices)
	name := fmt.Sprintf("assent_%s_%s_%s", r.version[1:], system, arch)
	if system == "windows" {
		artifacts[name+".zip"], err = zipOf(under(name, append(docs, file{"assent.exe", executable, binary})), r.date)
		return err
	}
	contents := append(slices.Clone(docs), file{"assent", executable, binary})
	if system == "linux" {
		unit, err := os.ReadFile(filepath.Join(r.checkout, "packaging", "assent.service"))
		if err != nil {
			return err
		}
		contents = append(contents, file{"assent.service", plain, unit})
		installed := append(under("usr/share/doc/assent", docs),
			file{"usr/bin/assent", executable, binary}, file{"usr/lib/systemd/system/assent.service", plain, unit})
		if artifacts[fmt.Sprintf("assent_%s_%s.deb", r.version[1:], arch)], err = r.debian(arch, installed); err != nil {
			return err
		}
	}
	artifacts[name+".tar.gz"], err = tarOf(under(name, contents), r.date)
	return err
}

func (r release) compile(env []string) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "assent-release-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	binary := filepath.Join(scratch, "assent")
	if _, err := r.command(env, "go", "build", "-trimpath", "-buildvcs=false",
		"-ldflags=-s -w -X main.version="+r.version, "-o", binary, program); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}

// notices gathers the licences of the modules that are linked in, which ask to go with the binary.
func (r release) notices(env []string) (file, error) {
	all := file{name: "THIRD_PARTY_LICENSES.txt", mode: plain}
	listed, err := r.command(env, "go", "list", "-buildvcs=false", "-deps", "-f",
		`{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{else}}Go {{context.GOROOT}}{{end}}`, program)
	if err != nil {
		return all, err
	}
	for _, line := range slices.Compact(slices.Sorted(strings.SplitSeq(listed, "\n"))) {
		module, dir, _ := strings.Cut(line, " ")
		licences, err := readFiles(dir, "LICEN[CS]E*", "COPYING*", "NOTICE*")
		if err != nil {
			return all, err
		}
		for _, licence := range licences {
			all.data = fmt.Appendf(all.data, "==== %s: %s\n\n%s\n", module, licence.name, licence.data)
		}
	}
	return all, nil
}

func readFiles(dir string, patterns ...string) (files []file, err error) {
	root := os.DirFS(dir)
	for _, pattern := range patterns {
		names, err := fs.Glob(root, pattern)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			data, err := fs.ReadFile(root, name)
			if err != nil {
				return nil, err
			}
			files = append(files, file{name, plain, data})
		}
	}
	return files, nil
}
