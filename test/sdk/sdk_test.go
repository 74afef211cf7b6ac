//go:build unix

// Package sdk_test runs one set of scenarios on every client, and another on every adapter, against
// the real binary. The SDKs are built, and installed outside the checkout.
//
// Each client has a caller, and each adapter an app with a scripted model: a small program that
// takes an order as its last argument, in JSON, and prints each thing that happens as a line of JSON.
// See order and line. SIGINT cancels it, in its language's own way.
package sdk_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/assent/assent/scripts/pinned"
	"github.com/assent/assent/scripts/sdkbuild"
	"github.com/assent/assent/test/check"
	"github.com/assent/assent/test/sdk/sdktest"
	"github.com/assent/assent/test/testenv"
)

func TestSDK(t *testing.T) {
	bin := t.TempDir()
	check.NoError(t, pinned.Run(exec.CommandContext(t.Context(), "go", "build", "-o", bin, "../../cmd/assent", "./caller")))
	assent := filepath.Join(bin, "assent")

	t.Run("go", func(t *testing.T) {
		play(t, assent, program{argv: []string{filepath.Join(bin, "caller")}}, clientScenarios)
	})
	t.Run("typescript", func(t *testing.T) { testTypeScript(t, assent) })
	t.Run("python", func(t *testing.T) { testPython(t, assent) })
	t.Run("numbers", func(t *testing.T) {
		testNumbers(t, assent, typeScriptProject(t).with("node", "test/caller.js"), pythonProject(t).with(pythonOf(t, "tools"), "tests/caller.py", "sync"))
	})
}

func testTypeScript(t *testing.T, assent string) {
	project := typeScriptProject(t)
	newerNode := func(t *testing.T) string { return filepath.Join(testenv.Conda(t, "node"), "bin", "node") }
	t.Run("client", func(t *testing.T) { play(t, assent, project.with("node", "test/caller.js"), clientScenarios) })
	t.Run("unit", func(t *testing.T) { project.with(newerNode(t), "--test", "test/*.test.js").passes(t, assent) })
	for _, app := range []string{"ai", "ai6", "openai-agents", "langchain"} {
		t.Run(app, func(t *testing.T) {
			play(t, assent, project.with(newerNode(t), "test/apps/"+app+".js"), adapterScenarios)
		})
	}
}

func testPython(t *testing.T, assent string) {
	project := pythonProject(t)
	for _, style := range []string{"sync", "async"} {
		t.Run(style, func(t *testing.T) {
			play(t, assent, project.with(pythonOf(t, "tools"), "tests/caller.py", style), clientScenarios)
		})
	}
	t.Run("unit", func(t *testing.T) {
		project.with(pythonOf(t, "tools"), "-m", "pytest", "tests", "--ignore-glob=*langchain*", "--ignore-glob=*openai_agents*").passes(t, assent)
	})
	for module, environment := range map[string]string{"langchain": "langchain", "openai_agents": "openai-agents"} {
		t.Run(module, func(t *testing.T) {
			python := pythonOf(t, environment)
			play(t, assent, project.with(python, "tests/apps/"+module+"_app.py"), adapterScenarios)
			t.Run("unit", func(t *testing.T) {
				files, err := filepath.Glob(filepath.Join(project.dir, "tests", "test_"+module+"*.py"))
				check.NoError(t, err)
				project.with(append([]string{python, "-m", "pytest"}, files...)...).passes(t, assent)
			})
		})
	}
}

func typeScriptProject(t *testing.T) program {
	dir := sdktest.TypeScript(t)
	check.NoError(t, sdkbuild.CopySource(filepath.Join(dir, "test"), "../../sdk/typescript/test"))
	return program{dir: dir, env: []string{"ASSENT_DOCS=" + filepath.Join(testenv.Checkout(t), "docs")}}
}

func pythonProject(t *testing.T) program {
	packages, dir := sdktest.Python(t), t.TempDir()
	check.NoError(t, sdkbuild.CopySource(filepath.Join(dir, "tests"), "../../sdk/python/tests"))
	settings, err := os.ReadFile("../../sdk/python/pyproject.toml") // for pytest's
	check.NoError(t, err)
	check.NoError(t, os.WriteFile(filepath.Join(dir, "pyproject.toml"), settings, 0o600))
	return program{dir: dir, env: []string{"PYTHONPATH=" + packages, "ASSENT_DOCS=" + filepath.Join(testenv.Checkout(t), "docs")}}
}

func pythonOf(t *testing.T, environment string) string {
	return filepath.Join(testenv.Conda(t, "python-"+environment), "bin", "python")
}

// scenario is played by one program, against a gate of its own.
type scenario struct {
	name string
	play func(t *testing.T, g *gate, p program)
}

func play(t *testing.T, assent string, p program, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			s.play(t, serve(t, assent), p)
		})
	}
}
