package policy

import (
	"path"
	"slices"
	"strings"
)

// managedSettings lists the files in which an administrator sets a coding agent's hooks for a whole
// Linux or macOS machine, and the folders that hold them.
func managedSettings() []pathGlob {
	const macOS = "library/application support/"
	claude := []string{"managed-settings.json", "managed-settings.d/**"}
	gemini := []string{"settings.json", "system-defaults.json"}
	cursor := []string{"hooks.json"}
	codex := []string{"requirements.toml", "config.toml", "managed_config.toml", "hooks.json"}

	var globs []pathGlob
	for folder, files := range map[string][]string{
		"etc/claude-code": claude, macOS + "claudecode": claude,
		"etc/gemini-cli": gemini, macOS + "geminicli": gemini,
		"etc/cursor": cursor, macOS + "cursor": cursor,
		"etc/codex": codex, "private/etc/codex": codex, // on macOS, /etc is a link to /private/etc
	} {
		globs = append(globs, globAt("/", folder))
		for _, file := range files {
			globs = append(globs, globAt("/", path.Join(folder, file)))
		}
	}
	// Profiles from device management, for the machine or for one user.
	for _, profile := range []string{"com.anthropic.claudecode.plist", "com.openai.codex.plist"} {
		globs = append(globs, globAt("/", "library/managed preferences/**/"+profile))
	}
	return globs
}

// isManagedOnWindows reports whether a lower-case path is in an administrator's folder of hook settings.
// It goes by the folder's name alone, since drives are spelt in many ways.
func isManagedOnWindows(folded string) bool {
	name := strings.ReplaceAll(folded, `\`, "/") + "/"
	folders := []string{
		"/program files/claudecode/", "/programdata/claudecode/", "/programdata/openai/codex/",
		"/programdata/gemini-cli/", "/programdata/cursor/",
	}
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.Contains(name, folder) })
}
