package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assent/assent/internal/agent/disk"
)

// buildCaches gives, for each variable, the folder of the user's cache that the sandbox has its own
// copy of. Tools trust what they find there, so a shared one would let confined code run outside later.
var buildCaches = [][2]string{
	{"GOCACHE", "go-build"}, {"GOLANGCI_LINT_CACHE", "golangci-lint"}, {"STATICCHECK_CACHE", "staticcheck"},
	{"npm_config_cache", "npm"}, {"YARN_CACHE_FOLDER", "yarn"}, {"PIP_CACHE_DIR", "pip"}, {"UV_CACHE_DIR", "uv"},
	{"CCACHE_DIR", "ccache"}, {"ZIG_GLOBAL_CACHE_DIR", "zig"},
}

// downloads are the folders of the user's cache that hold installed things, which could not be
// fetched again without a network. The sandbox's cache links to them, and they stay read-only.
var downloads = []string{"ms-playwright", "puppeteer", "Cypress", "node", "deno", "pypoetry", "pre-commit", "huggingface", "torch", "prisma"}

// createCache makes the project's build cache: in the user's home, or beside temp if that cannot be written.
func createCache(userHome, name, temp string) (string, error) {
	userCache := filepath.Join(userHome, ".cache")
	cache, _ := follow(filepath.Join(userCache, "assent-sandbox", name))
	if !disk.IsFolder(userHome) || os.MkdirAll(cache, 0o700) != nil {
		cache = filepath.Join(filepath.Dir(temp), "cache")
	}
	err := os.MkdirAll(cache, 0o700)
	if err != nil {
		return "", fmt.Errorf("cannot create the sandbox's build cache: %w", err)
	}
	if moved := os.Getenv("XDG_CACHE_HOME"); filepath.IsAbs(moved) {
		userCache = moved
	}
	for _, folder := range downloads {
		if disk.Exists(filepath.Join(userCache, folder)) {
			_ = os.Symlink(filepath.Join(userCache, folder), filepath.Join(cache, folder)) // it is usually there already
		}
	}
	return cache, nil
}

// CacheVariables are the NAME=value entries that send build tools to the plan's Cache.
func (p *Plan) CacheVariables() []string {
	variables := []string{"XDG_CACHE_HOME=" + p.Cache}
	for _, cache := range buildCaches {
		variables = append(variables, cache[0]+"="+filepath.Join(p.Cache, cache[1]))
	}
	return variables
}

var (
	// credentialWords mark a credential anywhere in a variable's name, and credentialEndings at its end.
	credentialWords   = []string{"TOKEN", "SECRET", "SECRETS", "CREDENTIAL", "CREDENTIALS", "PASSPHRASE"}
	credentialEndings = []string{"TOKEN", "SECRET", "PASSWORD", "PASSWD", "APIKEY", "_KEY", "_KEY_ID", "_PASS", "_PWD", "_PAT", "_AUTH", "_DSN", "_WEBHOOK_URL"}
	// socketVariables lead to programs that act for the user, which are out of reach.
	socketVariables = []string{"SSH_AUTH_SOCK", "GPG_AGENT_INFO", "DBUS_SESSION_BUS_ADDRESS", "TMUX", "DISPLAY", "WAYLAND_DISPLAY"}
)

// IsCredential reports whether a NAME=value entry of the environment is kept from a confined command.
func IsCredential(entry string) bool {
	name, value, _ := strings.Cut(entry, "=")
	name = strings.ToUpper(name)
	hasWord := slices.ContainsFunc(strings.Split(name, "_"), func(word string) bool { return slices.Contains(credentialWords, word) })
	hasEnding := slices.ContainsFunc(credentialEndings, func(ending string) bool { return strings.HasSuffix(name, ending) })
	return hasWord || hasEnding || slices.Contains(socketVariables, name) || hasPassword(value) || strings.Contains(value, "PRIVATE KEY-----")
}

// hasPassword reports whether a value holds an address such as postgres://user:password@host.
func hasPassword(value string) bool {
	for _, address := range strings.Split(value, "://")[1:] {
		authority, _, _ := strings.Cut(address, "/")
		user, _, hasUser := strings.Cut(authority, "@")
		if hasUser && strings.Contains(user, ":") {
			return true
		}
	}
	return false
}
