package main

import (
	"bytes"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/assent/assent/test/testenv"
)

// The story names parts of the inbox's pages, so a change to those pages can strand it.
func TestTheStoryPlaysToItsPicture(t *testing.T) {
	_, err := exec.LookPath("chromium")
	if err != nil {
		testenv.Missing(t, "chromium on PATH")
	}
	file := filepath.Join(t.TempDir(), "inbox.png")
	err = run(t.Context(), file)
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
	if picture.Width != 1520 || picture.Height != 860 {
		t.Errorf("the picture is %d by %d pixels, want 1520 by 860", picture.Width, picture.Height)
	}
}
