package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// wrapper describes a program that runs the command in its arguments.
type wrapper struct {
	valued   string // short options that take a value
	attached string // short options that take one only in the same word
	long     string // long options that take a value
	separate bool   // a short option's value is always the next word
	operands int    // arguments between the options and the command
	assigns  bool   // takes NAME=value before the command
	code     string // options whose value is shell code
	chdir    string // options whose value is the directory to run in
	shell    string // options that start a shell if no command follows; "-" if it needs none
}

func wrapperFor(name string) (w wrapper, ok bool) {
	switch name {
	case "command", "builtin", "nohup", "setsid", "busybox", "toybox", "noglob", "nocorrect", "unbuffer", "chronic":
	case "sudo":
		w = wrapper{valued: "aCcDghpRrTtUu", assigns: true, chdir: "D chdir", shell: "s i shell login",
			long: "auth-type close-from login-class chdir group host prompt chroot role command-timeout type other-user user"}
	case "doas":
		w = wrapper{valued: "aCu", shell: "s"}
	case "pkexec":
		w = wrapper{valued: "u", long: "user", shell: "-"}
	case "su", "runuser":
		w = wrapper{valued: "cgGsuw", long: "command session-command group supp-group shell user whitelist-environment",
			code: "c command session-command", shell: "-"}
	case "env":
		w = wrapper{valued: "aCPSu", long: "argv0 chdir split-string unset", assigns: true, chdir: "C chdir"}
	case "exec":
		w = wrapper{valued: "a"}
	case "nice":
		w = wrapper{valued: "n", long: "adjustment"}
	case "ionice":
		w = wrapper{valued: "cnpPu", long: "class classdata pid pgid uid"}
	case "time":
		w = wrapper{valued: "fo", long: "format output"}
	case "timeout", "gtimeout":
		w = wrapper{valued: "ks", long: "kill-after signal", operands: 1}
	case "stdbuf":
		w = wrapper{valued: "eio", long: "error input output"}
	case "caffeinate":
		w = wrapper{valued: "tw"}
	case "chroot":
		w = wrapper{long: "groups userspec", operands: 1, shell: "-"}
	case "taskset", "chrt", "repeat":
		w = wrapper{operands: 1}
	case "flock":
		w = wrapper{valued: "cEw", long: "command conflict-exit-code timeout wait", operands: 1, code: "c command"}
	case "strace", "ltrace":
		w = wrapper{valued: "abeEIoOpPsSuUX", long: "output attach env user"}
	case "watch":
		w = wrapper{valued: "nq", attached: "d", long: "interval equexit"}
	case "xargs":
		w = wrapper{valued: "adEIJLnPRsS", attached: "eil", long: "arg-file delimiter max-args max-chars max-procs process-slot-var"}
	default:
		return w, false
	}
	return w, true
}

type option struct{ name, value string }

type options []option

func (o options) get(names ...string) (value string, found bool) {
	for _, option := range o {
		if slices.Contains(names, option.name) {
			value, found = option.value, true
		}
	}
	return value, found
}

func (o options) has(names ...string) bool {
	_, found := o.get(names...)
	return found
}

// leadingOptions reads the leading options as getopt does, abbreviations included.
func (w wrapper) leadingOptions(args []Word) (found options, rest []Word) {
	next := func() (value string) {
		if len(args) > 0 {
			value, args = args[0].Text, args[1:]
		}
		return value
	}
	for len(args) > 0 && strings.HasPrefix(args[0].Text, "-") {
		text := next()
		if text == "--" {
			break
		}
		if long, ok := strings.CutPrefix(text, "--"); ok {
			name, value, hasValue := strings.Cut(long, "=")
			for full := range strings.FieldsSeq(w.long) {
				if strings.HasPrefix(full, name) && name != "login" { // which is whole, and no abbreviation
					name = full
					if !hasValue {
						value = next()
					}
					break
				}
			}
			found = append(found, option{name, value})
			continue
		}
		for letters := text[1:]; letters != ""; {
			o := option{name: letters[:1]}
			letters = letters[1:]
			valued := strings.Contains(w.valued, o.name)
			if valued && (letters == "" || w.separate) {
				o.value = next()
			} else if valued || strings.Contains(w.attached, o.name) {
				o.value, letters = letters, ""
			}
			found = append(found, o)
		}
	}
	return found, args
}

// readWrapped adds the command that a wrapper runs, and returns the wrapper's own arguments.
func (r *reader) readWrapped(name string, w wrapper, args []Word, stmt *syntax.Stmt) (own []Word) {
	found, rest := w.leadingOptions(args)
	if (name == "su" || name == "runuser") && !found.has("u", "user") {
		w.operands = 1
	}
	rest = rest[min(w.operands, len(rest)):]
	for w.assigns && len(rest) > 0 && strings.Contains(rest[0].Text, "=") {
		rest = rest[1:]
	}
	if w.operands > 0 || w.assigns { // more options may follow those
		var more options
		more, rest = w.leadingOptions(rest)
		found = append(found, more...)
	}
	own = args[:len(args)-len(rest)]
	r.checkOptions(own)
	if dir, ok := found.get(strings.Fields(w.chdir)...); ok {
		r.enterDir(dir)
	}
	if code, ok := found.get(strings.Fields(w.code)...); ok {
		r.readCode(code)
		return nil
	}
	switch {
	case name == "command" && found.has("v", "V"):
		return nil
	case name == "sudo" && found.has("e", "edit"):
		return args
	case name == "env" && found.has("S", "split-string"):
		line, _ := found.get("S", "split-string")
		r.addUnreadable(DynamicCode) // env splits it by rules of its own
		r.readCode("env " + line + " " + strings.Join(texts(rest), " "))
	case name == "watch" && !found.has("x", "exec"):
		r.readCode(strings.Join(texts(rest), " "))
	case name == "xargs" && len(rest) > 0:
		if placeholder, ok := found.get("I", "J", "i", "replace"); ok {
			rest = substitute(rest, cmp.Or(placeholder, "{}"))
		}
		r.readInnerCommand(append(slices.Clone(rest), Word{Text: string(Any), Splits: true}), nil)
	case len(rest) == 0 && (w.shell == "-" || found.has(strings.Fields(w.shell)...)):
		r.readCode(r.input(stmt))
	default:
		r.readInnerCommand(rest, stmt)
	}
	return own
}
