// Release builds the archives, the Debian packages, the SDKs and their checksums. Run it at the top
// of the checkout. The same commit, version and Go release give the same bytes.
//
//	go run ./scripts/release -version v1.2.3 [-targets linux/amd64,…] [-out dist]
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// allTargets starts with the SDKs, since they need more than Go, and so are the likelier to fail.
const allTargets = "npm,wheel,linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

func main() {
	version := flag.String("version", "", "the version to stamp in, such as v1.2.3")
	targets := flag.String("targets", allTargets, "the SDKs and the systems to build, separated by commas")
	out := flag.String("out", "dist", "the directory to write to, which must be new or empty")
	flag.Parse()
	if err := run(".", *version, *targets, *out); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(checkout, version, targets, out string) error {
	if version = "v" + strings.TrimPrefix(version, "v"); !regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.]+)?$`).MatchString(version) {
		return errors.New("give a version such as -version v1.2.3 or -version v1.2.3-rc.1")
	}
	chosen := strings.Split(strings.ReplaceAll(targets, " ", ""), ",")
	for _, target := range chosen {
		if !slices.Contains(strings.Split(allTargets, ","), target) {
			return fmt.Errorf("there is no target %q; choose from %s", target, allTargets)
		}
	}
	if present, _ := os.ReadDir(out); len(present) > 0 {
		return fmt.Errorf("%s is not empty; remove it, or name another directory with -out", out)
	}
	r, err := newRelease(checkout, version)
	if err != nil {
		return err
	}
	artifacts := map[string][]byte{}
	for _, target := range chosen {
		fmt.Println("building", target)
		if err := r.build(target, artifacts); err != nil {
			return err
		}
	}
	return publish(artifacts, out)
}

// publish writes the checksums last, so a directory that has them is complete.
func publish(artifacts map[string][]byte, out string) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums []byte
	for _, name := range slices.Sorted(maps.Keys(artifacts)) {
		if err := os.WriteFile(filepath.Join(out, name), artifacts[name], 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(artifacts[name]), name)
		fmt.Printf("%5.1f MiB  %s\n", float64(len(artifacts[name]))/(1<<20), filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o644)
}
