package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// RunsInput reports whether a command line is known to take instructions from its standard input,
// as `sh`, `sudo psql` and `kubectl apply -f -` do. False proves nothing: any program may.
func RunsInput(line string) bool {
	r := newReader(Env{Cwd: "/"})
	r.findsInputRunners = true
	r.readScript(line)
	return r.runsInput
}

// outerInput is the text that a shell reads from the input of the whole line. Env.Input is given
// out only once, and only as a guess, since some other command may read it first.
func (r *reader) outerInput() string {
	r.runsInput = true
	known := r.env.Input
	r.env.Input = ""
	if known == "" {
		return string(Any)
	}
	r.addUnreadable(DynamicCode)
	return known
}

// hasOwnInput reports whether a pipe or a redirection stands in for the input of the whole line.
func (r *reader) hasOwnInput(s *syntax.Stmt) bool {
	if s == nil {
		return false
	}
	replacesInput := func(redirect *syntax.Redirect) bool {
		isStandard := redirect.N == nil || strings.Trim(redirect.N.Value, "0") == ""
		source := redirect.Word.Lit()
		isItself := (redirect.Op == syntax.RdrIn && isInputDevice(source)) || (redirect.Op == syntax.DplIn && source == "0")
		return isStandard && !isItself && strings.HasPrefix(redirect.Op.String(), "<")
	}
	return r.piped[s] != nil || slices.ContainsFunc(s.Redirs, replacesInput)
}

// programRunsInput reports whether a program other than a shell is known to take instructions from its
// standard input when it has these arguments.
func programRunsInput(program string, args []Word) bool {
	words := texts(args)
	// Later in the line, these may be arguments of the script.
	if len(words) > 0 && (words[0] == "--version" || words[0] == "--help") {
		return false
	}
	switch strings.TrimRight(program, "0123456789.") { // as in python3.13
	case "python":
		return pythonRunsInput(args)
	case "node", "ruby", "irb", "perl", "php", "lua", "tclsh", "osascript", "pwsh", "powershell":
		return namesNoScript(words)
	case "psql":
		found := optionsAnywhere(wrapper{valued: "cdfFhLopPRTUv", long: "command file"}, args)
		file, hasFile := found.get("f", "file")
		if hasFile {
			return isInputPath(file)
		}
		return !found.has("c", "command", "l", "list", "V")
	case "mysql", "mariadb":
		return !optionsAnywhere(wrapper{valued: "DehPSu", attached: "p", long: "execute"}, args).has("e", "execute", "V")
	case "sqlite":
		operands := slices.DeleteFunc(words, isOption)
		return len(operands) < 2 // a database, and no SQL
	case "redis-cli", "valkey-cli":
		found, command := wrapper{valued: "adhinprstu", long: "cacert cert key pass user"}.leadingOptions(args)
		return len(command) == 0 && !found.has("v", "scan", "stat", "latency", "bigkeys")
	case "mongo", "mongosh":
		namesScript := slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(word, ".js") })
		return !namesScript && !optionsAnywhere(wrapper{valued: "fpu", long: "eval file"}, args).has("eval", "f", "file")
	case "at", "batch":
		return !optionsAnywhere(wrapper{valued: "fqt"}, args).has("c", "d", "f", "l", "r", "V")
	case "docker", "podman", "nerdctl":
		return containerRunsInput(args)
	case "ssh":
		return sshRunsInput(args)
	case "xargs":
		w, _ := wrapperFor("xargs")
		found, _ := w.leadingOptions(args)
		return !found.has("a", "arg-file")
	case "kubectl", "oc":
		return kubectlRunsInput(args)
	case "crontab":
		return slices.Contains(words, "-")
	}
	return false
}

func isOption(word string) bool { return strings.HasPrefix(word, "-") && word != "-" }

func isInputPath(word string) bool { return word == "-" || isInputDevice(word) }

func isInputDevice(word string) bool { return word == "/dev/stdin" || word == "/dev/fd/0" }

// namesNoScript reports whether an interpreter's arguments leave it to read its program from its input.
func namesNoScript(words []string) bool {
	for _, word := range words {
		if !isOption(word) {
			return isInputPath(word)
		}
		// These only print something, or may hold the program themselves.
		if slices.Contains([]string{"-v", "-V", "-h"}, word) || len(word) > len("-x") {
			return false
		}
	}
	return true
}

// optionsAnywhere reads the options of a program that also takes them after its operands.
func optionsAnywhere(w wrapper, args []Word) (all options) {
	for len(args) > 0 {
		found, rest := w.leadingOptions(args)
		all = append(all, found...)
		args = rest[min(1, len(rest)):]
	}
	return all
}

// sshRunsInput is true for a login shell, and for a remote command that runs its input.
func sshRunsInput(args []Word) bool {
	ssh := wrapper{valued: "BbcDEeFIiJLlmOoPpQRSWw"}
	found, rest := ssh.leadingOptions(args)
	if len(rest) == 0 {
		return false
	}
	afterHost, remote := ssh.leadingOptions(rest[1:])
	found = append(found, afterHost...)
	if found.has("f", "G", "N", "n", "O", "W") {
		return false
	}
	return len(remote) == 0 || RunsInput(strings.Join(texts(remote), " "))
}

// cutAt splits arguments around the first that is the given word.
func cutAt(args []Word, word string) (before, after []Word) {
	at := slices.Index(texts(args), word)
	if at < 0 {
		return args, nil
	}
	return args[:at], args[at+1:]
}

// pythonRunsInput is true with no program, with "-" for one, and with -i, which goes on to the input.
func pythonRunsInput(args []Word) bool {
	python := wrapper{valued: "cmWX"}
	beforeDash, _ := cutAt(args, "-")
	found, rest := python.leadingOptions(beforeDash)
	for _, o := range found {
		switch o.name {
		case "i":
			return true
		case "c", "m", "h", "V":
			return false
		}
	}
	return len(rest) == 0 || isInputDevice(rest[0].Text)
}

// containerRunsInput is true for an exec or a run that hands its input to a command that runs it.
func containerRunsInput(args []Word) bool {
	words := texts(args)
	at := slices.IndexFunc(words, func(word string) bool { return word == "exec" || word == "run" })
	if at < 0 {
		return false
	}
	start := wrapper{valued: "acehlmpuvw", long: "add-host entrypoint env env-file label mount name network platform publish user volume workdir"}
	found, rest := start.leadingOptions(args[at+1:])
	handsOn := found.has("i", "interactive") || slices.Contains(words[:at], "compose") // which needs no option
	return handsOn && len(rest) >= 2 && commandRunsInput(rest[1:])
}

// kubectlRunsInput is true for a manifest on the input, and for a command in a pod that runs its input.
func kubectlRunsInput(args []Word) bool {
	own, command := cutAt(args, "--")
	found := optionsAnywhere(wrapper{valued: "cfn", long: "filename"}, own)
	if found.has("i", "stdin") && commandRunsInput(command) {
		return true
	}
	return slices.ContainsFunc(found, func(o option) bool {
		return (o.name == "f" || o.name == "filename") && isInputPath(strings.TrimPrefix(o.value, "="))
	})
}

// commandRunsInput is RunsInput for a program and its arguments.
func commandRunsInput(words []Word) bool {
	r := newReader(Env{Cwd: "/"})
	r.findsInputRunners = true
	r.readInnerCommand(words, nil)
	return r.runsInput
}
