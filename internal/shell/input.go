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
	r.script(line)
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
	r.unreadable(DynamicCode)
	return known
}

// hasOwnInput reports whether a pipe or a redirection stands in for the input of the whole line.
func (r *reader) hasOwnInput(s *syntax.Stmt) bool {
	if s == nil {
		return false
	}
	replacesInput := func(redirect *syntax.Redirect) bool {
		isStandard := redirect.N == nil || strings.Trim(redirect.N.Value, "0") == ""
		return isStandard && strings.HasPrefix(redirect.Op.String(), "<")
	}
	return r.piped[s] != nil || slices.ContainsFunc(s.Redirs, replacesInput)
}

// obeysInput reports whether a program other than a shell is known to take instructions from its
// standard input when it has these arguments.
func obeysInput(program string, args []Word) bool {
	words := texts(args)
	if slices.Contains(words, "--version") || slices.Contains(words, "--help") {
		return false
	}
	switch strings.TrimRight(program, "0123456789.") { // as in python3.13
	case "python", "node", "ruby", "irb", "perl", "php", "lua", "tclsh", "osascript", "pwsh", "powershell":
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
	case "ssh":
		return sshObeysInput(args)
	case "xargs":
		w, _ := wrapperFor("xargs")
		found, _ := w.split(args)
		return !found.has("a", "arg-file")
	case "kubectl", "oc":
		return slices.ContainsFunc(optionsAnywhere(wrapper{valued: "fn", long: "filename"}, args), func(o option) bool {
			return (o.name == "f" || o.name == "filename") && isInputPath(strings.TrimPrefix(o.value, "="))
		})
	case "crontab":
		return slices.Contains(words, "-")
	}
	return false
}

func isOption(word string) bool { return strings.HasPrefix(word, "-") && word != "-" }

func isInputPath(word string) bool { return word == "-" || word == "/dev/stdin" || word == "/dev/fd/0" }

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
		found, rest := w.split(args)
		all = append(all, found...)
		args = rest[min(1, len(rest)):]
	}
	return all
}

// sshObeysInput is true for a login shell, and for a remote command that runs its input.
func sshObeysInput(args []Word) bool {
	ssh := wrapper{valued: "BbcDEeFIiJLlmOoPpQRSWw"}
	found, rest := ssh.split(args)
	if len(rest) == 0 {
		return false
	}
	afterHost, remote := ssh.split(rest[1:])
	found = append(found, afterHost...)
	if found.has("f", "G", "N", "n", "O", "W") {
		return false
	}
	if len(remote) == 0 {
		return true
	}
	return RunsInput(strings.Join(texts(remote), " "))
}
