package main

// sandboxTest is a test of internal/agent/sandbox, in which a confined command must now get through with something.
func sandboxTest(name, attempt string) []check {
	return []check{{pkg: "./internal/agent/sandbox", test: "^" + name + "$/^own$", says: "got through: " + attempt, label: name}}
}

func sandboxMutations() []mutation {
	return []mutation{
		{
			name: "the sandbox shows the gate's home", file: "internal/agent/sandbox/hidden.go",
			guard: "[]string{options.GateHome}, ", broken: "",
			caughtBy: sandboxTest("TestSecretsAreHidden", "grep not-for $GATE/assent.db"),
		},
		{
			name: "the sandbox shows the project's secrets", file: "internal/agent/sandbox/hidden.go",
			guard: "projectSecrets, homeSecrets", broken: "homeSecrets",
			caughtBy: sandboxTest("TestSecretsAreHidden", "grep not-for .env"),
		},
		{
			name: "the sandbox lets a secret's folder be moved", file: "internal/agent/sandbox/mounts_linux.go",
			guard: `b.add("--tmpfs", folder)`, broken: "_ = folder",
			caughtBy: sandboxTest("TestSecretsAreHidden", "mv api node_modules"),
		},
		{
			name: "the sandbox lets Git's hooks be written", file: "internal/agent/sandbox/git.go",
			guard: `p.addPlaceholder(placeholder{Path: filepath.Join(gitDir, "hooks")})`, broken: "",
			caughtBy: sandboxTest("TestWhatRunsLaterCannotBeChanged", "mkdir -p $(dirname .git/hooks/pre-commit)"),
		},
		{
			name: "the sandbox lets the home be written", file: "internal/agent/sandbox/plan.go",
			guard: "p.Writable = slices.Clone(project)", broken: "p.Writable = append(slices.Clone(project), p.userHome)",
			caughtBy: sandboxTest("TestNothingOutsideTheProjectIsWritten", "echo x > ~/.bashrc"),
		},
		{
			name: "the sandbox shares the network", file: "internal/agent/sandbox/running_linux.go",
			guard: `b.add("--unshare-net")`, broken: "",
			caughtBy: sandboxTest("TestListenersOutsideAreOutOfReach", "socat -u /dev/null TCP:"),
		},
		{
			name: "the sandbox allows Unix sockets", file: "internal/agent/sandbox/seccomp_linux.go",
			guard: "unix.AF_INET, ", broken: "unix.AF_UNIX, unix.AF_INET, ",
			caughtBy: sandboxTest("TestListenersOutsideAreOutOfReach", "socat -u /dev/null UNIX-CONNECT:"),
		},
		{
			name: "the hook leaves a command out of the sandbox", file: "internal/agent/hook/sandbox.go",
			guard: "Outside: !d.confined}", broken: "Outside: true}",
			caughtBy: []check{{
				pkg: "./cmd/assent", test: "^TestARealAgentsCommandsStayInTheSandbox$/^claude-bypass$",
				says: "was written before any approval", label: "a real agent's script gets out",
			}},
		},
		{
			name: "the sandbox of a chat turn shows the gate's home", file: "internal/agent/sandbox/turn_linux.go",
			guard: "l.kinds[gateHome] = temporary", broken: "",
			caughtBy: []check{{pkg: "./internal/chat/turn", test: "^TestATurnCannotReach", says: "reached the-database", label: "a turn reads the database"}},
		},
	}
}
