package launcher

import (
	"os"
	"path/filepath"
	"strconv"
)

// CodexRuleFile is where Codex finds the CodexRule for a launcher.
func CodexRuleFile(launcher string) string {
	return filepath.Join(filepath.Dir(launcher), "rules", "assent.rules")
}

// CodexRule has Codex start the launcher outside its own sandbox, which leaves secrets readable,
// and in which bubblewrap cannot start. The launcher runs nothing without a ticket from the hook.
func CodexRule(launcher string) string {
	return Header + `prefix_rule(pattern = ["exec", ` + strconv.Quote(Spelling(launcher)) + `], decision = "allow")` + "\n"
}

// HasCodexRule reports whether a launcher's rule is in its file, as it was written.
func HasCodexRule(launcher string) bool {
	rule, err := os.ReadFile(CodexRuleFile(launcher))
	return err == nil && string(rule) == CodexRule(launcher)
}
