package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assent/assent/internal/agent/disk"
	"github.com/assent/assent/internal/policy/secretfile"
)

// systemSecrets are the machine's own, which a command of root's could otherwise read.
var systemSecrets = []string{"/run/secrets", "/run/credentials", "/etc/shadow", "/etc/ssl/private"}

// credentialFileVariables name files of credentials that lie elsewhere than usual.
var credentialFileVariables = []string{
	"ASSENT_TOKEN_FILE", "ASSENT_HOME", "KUBECONFIG", "GNUPGHOME", "GH_CONFIG_DIR", "NETRC", "PGPASSFILE", "XAUTHORITY",
	"GOOGLE_APPLICATION_CREDENTIALS", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE",
}

// findHidden fills in Hidden. A link is hidden by hiding where it leads.
func (p *Plan) findHidden(root string, options Options, projectSecrets []string) {
	paths := slices.Concat([]string{options.GateHome}, inRoot(root, options.Private), inRoot(root, options.Hide),
		projectSecrets, homeSecrets(p.userHome), systemSecrets)
	for _, name := range credentialFileVariables {
		paths = append(paths, inRoot(root, filepath.SplitList(os.Getenv(name)))...)
	}
	for _, path := range paths {
		if !p.existsOrHideFolder(path) {
			continue
		}
		target := p.followAndPin(path)
		p.addHidden(target)
		if target != p.gateHome && !secretfile.IsFolder(filepath.Base(path)) {
			continue
		}
		for _, link := range linksIn(target, 0) {
			// Such a folder may link to a program or a shared folder, which is no secret.
			info, err := os.Stat(link)
			if err == nil && info.Mode().IsRegular() && !isSystemFile(disk.RealPath(link)) {
				p.addHidden(p.followAndPin(link))
			}
		}
	}
}

// addHidden hides a file or a folder. It skips a device, since a history file is often a link to /dev/null.
func (p *Plan) addHidden(path string) {
	info, err := os.Lstat(path)
	p.hideIfClosed(path, err)
	if err == nil && (info.IsDir() || info.Mode().IsRegular()) {
		p.Hidden = append(p.Hidden, path)
	}
}

func homeSecrets(home string) []string {
	var paths []string
	for _, name := range append(secretfile.InHome(), ".config/assent", ".claude/backups", ".claude.json.backup") {
		paths = append(paths, filepath.Join(home, name))
		inConfig, isConfig := strings.CutPrefix(name, ".config/")
		if moved := os.Getenv("XDG_CONFIG_HOME"); isConfig && filepath.IsAbs(moved) {
			paths = append(paths, filepath.Join(moved, inConfig))
		}
	}
	if runtime := os.Getenv("XDG_RUNTIME_DIR"); filepath.IsAbs(runtime) {
		paths = append(paths, filepath.Join(runtime, "containers", "auth.json"))
	}
	for _, folder := range append(agentHomes(home), home) {
		for _, entry := range disk.Entries(folder) {
			name := entry.Name()
			isSignIn := folder != home && (name == "auth.json" || name == ".claude.json")
			if isSignIn || secretfile.IsFolder(name) || (secretfile.IsFile(name) && !entry.IsDir()) {
				paths = append(paths, filepath.Join(folder, name))
			}
		}
	}
	return paths
}

// agentHomes are the folders in which coding agents keep a user's settings and sign-in.
func agentHomes(home string) []string {
	folders := inRoot(home, agentFolders)
	return append(folders, inRoot(home, []string{os.Getenv("CLAUDE_CONFIG_DIR"), os.Getenv("CODEX_HOME")})...)
}

// isSystemFile reports whether a path lies where only the system's packages are installed.
func isSystemFile(path string) bool {
	return within([]string{"/usr", "/bin", "/nix/store", "/gnu/store"}, path)
}
