package main

import (
	"bytes"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/assent/assent/internal/agent/sandbox"
	"github.com/assent/assent/test/testenv"
)

// The night relies on the starter rules, and names parts of the cards and the inbox. A change to those can strand it.
func TestTheNightPlaysToItsPicture(t *testing.T) {
	_, err := exec.LookPath("chromium")
	if err != nil {
		testenv.Missing(t, "chromium on PATH")
	}
	err = sandbox.Check("")
	if err != nil {
		testenv.Missing(t, "a sandbox ("+err.Error()+")")
	}
	file := filepath.Join(t.TempDir(), "overnight.png")
	err = run(t.Context(), "", file)
	if err != nil {
		t.Fatal(err)
	}
	written, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	picture, err := png.DecodeConfig(bytes.NewReader(written))
	if err != nil {
		t.Fatal(err)
	}
	if picture.Width != 2560 || picture.Height != 1520 {
		t.Errorf("the picture is %d by %d pixels, want 2560 by 1520", picture.Width, picture.Height)
	}
}
