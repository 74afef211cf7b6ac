//go:build unix

package main

import "testing"

// TestMaskedSecretsAreNotStored follows a secret into what a request keeps beside its arguments.
func TestMaskedSecretsAreNotStored(t *testing.T) {
	for name, line := range map[string]string{
		"a write through a link": `{"check": "hidden", "expect": "{key}", "setup": "touch .env && ln -s .env notes.txt",
			"tool": "Write", "args": {"file_path": "{project}/notes.txt", "content": "STRIPE={key}\n"}}`,
		"a redirection through a link": `{"check": "hidden", "expect": "{key}", "setup": "touch .env && ln -s .env notes.txt",
			"tool": "Bash", "args": {"command": "echo STRIPE={key} >> notes.txt"}}`,
		"the agent's description": `{"check": "hidden", "expect": "{password}",
			"tool": "Bash", "args": {"command": "mysql -p{password} shop", "description": "Connect as app/{password}"}}`,
		"a URL that the shell takes for a pattern": `{"check": "hidden", "expect": "{key}",
			"tool": "Bash", "args": {"command": "./sync https://api.example.test/v1?key={key}"}}`,
		"a password that the shell takes for a pattern": `{"check": "hidden", "expect": "mQ2vLp7w",
			"tool": "Bash", "args": {"command": "./sync --password Xk9*mQ2vLp7w"}}`,
		"a grant": `{"check": "hidden", "expect": "{key}", "tool": "Bash", "args": {"command": "./other"},
			"after_always": {"tool": "Bash", "args": {"command": "API_KEY={key} ./sync"}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runCase(t, line)
		})
	}
}
