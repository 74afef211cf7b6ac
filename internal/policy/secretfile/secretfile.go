// Package secretfile knows, by their names alone, the files that hold secrets and the files that
// run code later. The starter rules, the masks and the sandbox all go by these lists.
package secretfile

import (
	"path"
	"slices"
	"strings"
)

// names are the secret files of any folder, in lower case. Each has at most one "*".
var names = []string{
	".env", ".env.*", ".env-*", ".env_*", "*.env", ".envrc", ".envrc.*", ".dev.vars", ".dev.vars.*", ".flaskenv", ".secrets",
	"*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.ppk", "*.kdbx",
	"id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*",
	".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".git-credentials", ".htpasswd", ".vault-token", ".vault_pass",
	".s3cfg", ".boto", ".dockercfg", ".sentryclirc", "kubeconfig", "*.kubeconfig",
	"credentials.json", ".credentials.json", "credentials.yml", "credentials.yaml", "credentials.toml", "client_secret*.json",
	"service-account*.json", "service_account*.json", "serviceaccount*.json",
	"secrets.json", "secrets.yml", "secrets.yaml", "secrets.toml", "local.settings.json", "token.json",
	"*.tfstate", "*.tfstate.backup", "terraform.tfstate.*", "*.tfvars", "*.tfvars.json",
}

// samples are those among names that show a secret file's form, or hold only public certificates.
var samples = []string{
	"*.example", "*.sample", "*.template", "*.tmpl", "*.dist", "*.schema", "example.env", "sample.env", "template.env",
	"*.example.env", "*.sample.env", "go.env", "cacert.pem", "*.pub", "*.d.ts",
}

// folders hold nothing but secrets, wherever they are.
var folders = []string{".ssh", ".aws", ".azure", ".gnupg", ".kube"}

// InHome lists the other files and folders of a user's home that hold credentials, relative to it.
func InHome() []string {
	return []string{
		".config/gh", ".config/hub", ".config/glab-cli", ".config/git/credentials", ".config/gcloud", ".config/doctl", ".config/op",
		".config/rclone", ".config/sops", ".config/stripe", ".config/netlify", ".config/.wrangler", ".config/configstore",
		".config/github-copilot", ".config/containers/auth.json", ".config/composer/auth.json", ".composer/auth.json",
		".docker/config.json", ".cargo/credentials", ".gem/credentials", ".m2/settings.xml", ".gradle/gradle.properties",
		".terraform.d/credentials.tfrc.json", ".terraformrc", ".oci", ".fly", ".wrangler/config", ".pulumi/credentials.json",
		".cache/huggingface/token", ".password-store", ".local/share/keyrings", ".pki", "Library/Keychains", "Library/Cookies",
		".claude.json", ".codex/auth.json", ".gemini/oauth_creds.json", ".gemini/mcp-oauth-tokens.json",
		".mozilla", ".config/google-chrome", ".config/chromium", ".config/BraveSoftware", ".config/microsoft-edge",
		"Library/Application Support/Google/Chrome", "Library/Application Support/Firefox",
		".bash_history", ".zsh_history", ".psql_history", ".mysql_history", ".local/share/fish/fish_history",
	}
}

// IsFile reports whether a file with this name, in any folder, holds secrets.
func IsFile(name string) bool {
	name = strings.ToLower(name)
	return matchesAny(names, name) && !matchesAny(samples, name)
}

// IsFolder reports whether a folder with this name, wherever it is, holds nothing but secrets.
func IsFolder(name string) bool { return slices.Contains(folders, strings.ToLower(name)) }

// Is reports whether a path, in the spelling of any system, names a secret file or folder, or
// something inside such a folder. Any folder counts as a home.
func Is(name string) bool {
	name = path.Clean("/" + strings.ToLower(strings.ReplaceAll(name, `\`, "/")))
	if IsFile(path.Base(name)) || slices.ContainsFunc(strings.Split(name, "/"), IsFolder) {
		return true
	}
	return slices.ContainsFunc(InHome(), func(secret string) bool {
		return strings.Contains(name+"/", "/"+strings.ToLower(secret)+"/")
	})
}

func matchesAny(patterns []string, name string) bool {
	for _, pattern := range patterns {
		start, end, hasStar := strings.Cut(pattern, "*")
		if !hasStar && name == pattern {
			return true
		}
		if hasStar && len(name) >= len(start)+len(end) && strings.HasPrefix(name, start) && strings.HasSuffix(name, end) {
			return true
		}
	}
	return false
}

// Globs writes the secret files as the path globs of a rule, with the samples as its exceptions.
func Globs() []string {
	var globs []string
	for _, name := range names {
		globs = append(globs, "**/"+name)
	}
	for _, folder := range folders {
		globs = append(globs, "**/"+folder+"/**")
	}
	for _, name := range InHome() {
		globs = append(globs, "~/"+name+"/**")
	}
	for _, name := range samples {
		globs = append(globs, "!/**/"+name)
	}
	return globs
}
