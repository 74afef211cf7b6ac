package secretfile

// RunsLater lists the files and folders of a project whose content an editor, a shell, Git, a
// package manager or an agent runs without being asked to. Each is relative to any folder of the project.
func RunsLater() []string {
	return []string{
		".husky", ".githooks", ".pre-commit-config.yaml", ".pre-commit-config.yml", "lefthook.yml", "lefthook.yaml", ".lefthook.yml",
		".lefthook", ".gitconfig", ".gitmodules", ".vscode", ".idea", ".zed", ".devcontainer", ".devcontainer.json", ".nvim.lua", ".exrc",
		".cargo/config", ".cargo/config.toml", ".yarnrc", ".yarnrc.yml", ".yarn/plugins", ".yarn/releases", ".pnpmfile.cjs",
		"bunfig.toml", ".bazelrc", ".mvn", "gradle/wrapper/gradle-wrapper.properties", ".ripgreprc",
		".bashrc", ".bash_profile", ".zshrc", ".zprofile", ".zshenv", ".profile",
		".mcp.json", ".claude/agents", ".claude/commands", ".claude/hooks", ".claude/skills", ".claude/workflows", ".claude/plugins",
		".codex", ".gemini", ".cursor",
	}
}

// RunsInCI lists, in the same way, what a project's continuous integration runs with its own credentials.
func RunsInCI() []string {
	return []string{
		".github/workflows", ".github/actions", ".gitlab-ci.yml", ".gitlab/ci", ".circleci", ".buildkite", "Jenkinsfile", ".travis.yml", ".drone.yml",
		".woodpecker", ".woodpecker.yml", ".forgejo/workflows", ".gitea/workflows", "azure-pipelines.yml", "bitbucket-pipelines.yml",
		"cloudbuild.yaml", "buildspec.yml", "appveyor.yml",
	}
}
