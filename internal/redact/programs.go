package redact

import "strings"

// role is what a program does with its arguments.
type role uint8

const (
	unfamiliar role = iota
	actor           // acts on them, and takes no secret
	wrapper         // runs the next one as a command
	shell           // runs them, or its input, as code
	printer         // passes them on
	fetcher         // sends headers
	notable         // only worth seeing by name
)

func roleOf(program string) role {
	switch program[strings.LastIndexByte(program, '/')+1:] {
	case "rm", "rmdir", "mv", "cp", "ln", "dd", "chmod", "chown", "chgrp", "shred", "unlink", "truncate", "tee", "mkfs",
		"kill", "pkill", "killall", "mkdir", "touch", "cd", "ls", "scp", "rsync", "tar", "umount", "del", "Remove-Item":
		return actor
	case "sudo", "doas", "env", "exec", "command", "builtin", "nohup", "nice", "time", "timeout", "setsid", "stdbuf", "busybox",
		"if", "then", "elif", "else", "while", "until", "do", "coproc", "!", "{":
		return wrapper
	case "sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "eval", "iex", "xargs", "source":
		return shell
	case "echo", "printf":
		return printer
	case "curl", "wget":
		return fetcher
	case "reboot", "shutdown", "halt", "poweroff", "printenv", "envsubst", "python", "python3", "perl", "node", "ssh", "git":
		return notable
	}
	return unfamiliar
}
