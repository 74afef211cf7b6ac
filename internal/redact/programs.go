package redact

import "strings"

// role is what a program does with its arguments.
type role uint8

const (
	unfamiliar  role = iota
	actor            // acts on the files or processes that they name, and takes no secret
	wrapper          // runs the next one as a command
	shell            // runs one of them, or its input, as shell
	evaluator        // runs all of them as shell
	remote           // reaches the host that they name, and may run the rest there
	fetcher          // sends them to a URL
	interpreter      // runs them, or its input, as code in another language
	printer          // prints them
	filter           // passes on its input, more or less changed
	familiar         // only known to be a program
)

// programName is what a program goes by on any system.
func programName(word string) string { return strings.TrimSuffix(baseName(word), ".exe") }

func isProgram(word string) bool { return roleOf(word) != unfamiliar }

func roleOf(name string) role {
	switch name {
	case "rm", "rmdir", "mv", "cp", "ln", "dd", "chmod", "chown", "chgrp", "shred", "unlink", "truncate", "tee", "mkfs", "kill", "pkill",
		"killall", "mkdir", "touch", "cd", "pushd", "ls", "cat", "head", "tail", "less", "scp", "sftp", "rsync", "tar", "umount", "del",
		"Remove-Item", "source", ".", "ping", "nc", "ncat", "socat", "telnet", "dig", "nslookup":
		return actor
	case "sudo", "doas", "env", "exec", "command", "builtin", "nohup", "nice", "time", "timeout", "setsid", "stdbuf", "busybox", "xargs",
		"sshpass", "npx", "bunx", "uvx", "cross-env":
		return wrapper
	case "sh", "bash", "zsh", "dash", "ash", "ksh", "fish", "su", "runuser":
		return shell
	case "eval", "trap", "watch", "parallel", "iex", "Invoke-Expression":
		return evaluator
	case "ssh":
		return remote
	case "curl", "wget", "http", "https", "xh":
		return fetcher
	case "python", "python2", "python3", "perl", "ruby", "node", "deno", "bun", "php", "pwsh", "powershell":
		return interpreter
	case "echo", "printf":
		return printer
	case "base64", "tr", "cut", "sed", "awk", "grep", "rev", "xxd", "sort", "envsubst", "jq":
		return filter
	case "reboot", "shutdown", "halt", "poweroff", "printenv", "export", "git", "gh", "docker", "podman", "kubectl", "helm", "terraform",
		"aws", "gcloud", "az", "npm", "pnpm", "yarn", "pip", "psql", "systemctl", "crontab", "heroku", "vercel", "fly", "flyctl":
		return familiar
	}
	return unfamiliar
}

// startsPrograms reports whether a program runs one of its operands, though which one is not known here.
func startsPrograms(program string) bool {
	return equalsAny(program, "strace", "ltrace", "valgrind", "gdb", "flock", "chroot", "nsenter", "unshare", "ionice", "taskset", "chrt",
		"systemd-run", "caffeinate", "xvfb-run")
}

// installsOperands reports whether a command fetches and runs the packages that it names.
func installsOperands(args []*argument) bool {
	isManager := equalsAny(programName(args[0].text), "npm", "pnpm", "yarn", "bun", "pip", "pip3")
	return isManager && hasWord(args, "install", "i", "add", "exec", "x", "dlx", "create", "init")
}

// valuedOptions lists the short options of a wrapper, or of ssh, whose value is the next word.
func valuedOptions(program string) string {
	switch program {
	case "sudo", "doas":
		return "aCcDghpRrTtUu"
	case "env":
		return "aCPSu"
	case "xargs":
		return "adEIJLnPRsS"
	case "sshpass":
		return "pfdP"
	case "ssh":
		return "BbcDEeFIiJLlmOoPpQRSWw"
	case "timeout":
		return "ks"
	case "npx", "bunx", "uvx":
		return "pc"
	}
	return "aefino"
}

// passwordSyntax says how a program takes a password in a way that no name gives away.
type passwordSyntax struct {
	options  []string // whose value is a password
	vague    []string // whose value is one if it looks like a credential
	attached []string // whose password is only ever in the same word, as in -pPASSWORD
	logins   []string // options whose value is a user, a separator and a password
	divider  string   // that separator
	after    []string // operands that a password follows
	last     []string // operands or options with which the last operand is a password
}

func passwordSyntaxOf(name string) (passwordSyntax, bool) {
	switch name {
	case "mysql", "mysqldump", "mysqladmin", "mysqlimport", "mysqlcheck", "mysqlshow", "mysqlsh", "mysqlpump", "mariadb", "mariadb-dump",
		"mariadb-admin", "mycli":
		return passwordSyntax{attached: []string{"-p"}, after: []string{"password"}}, true
	case "7z", "7za", "7zz", "rar", "unrar":
		return passwordSyntax{attached: []string{"-p"}}, true
	case "redis-cli", "valkey-cli", "keydb-cli", "redis-benchmark":
		return passwordSyntax{options: []string{"-a"}, after: []string{"requirepass", "masterauth"}, last: []string{"auth", "setuser"}}, true
	case "mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport", "mongostat", "cqlsh", "cypher-shell", "twine",
		"useradd", "usermod", "rabbitmqadmin", "influx", "xfreerdp", "rdesktop":
		return passwordSyntax{options: []string{"-p"}}, true
	case "sqlcmd", "bcp", "osql", "tsql", "mosquitto_pub", "mosquitto_sub", "zip", "unzip", "ipmitool": //nolint:misspell // the broker's name
		return passwordSyntax{options: []string{"-P"}}, true
	case "ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami":
		return passwordSyntax{options: []string{"-w"}}, true
	case "ldappasswd":
		return passwordSyntax{options: []string{"-w", "-s", "-a"}}, true
	case "security":
		return passwordSyntax{options: []string{"-w", "-p", "-P"}}, true
	case "ssh-keygen":
		return passwordSyntax{options: []string{"-N", "-P"}}, true
	case "openssl":
		return passwordSyntax{options: []string{"-k", "-K", "-hmac"}, last: []string{"passwd"}}, true
	case "curl":
		return passwordSyntax{logins: []string{"-u", "-U", "--user", "--proxy-user"}, divider: ":"}, true
	case "http", "https", "xh":
		return passwordSyntax{logins: []string{"-a", "--auth"}, divider: ":"}, true
	case "skopeo", "etcdctl":
		return passwordSyntax{logins: []string{"--creds", "--src-creds", "--dest-creds", "--user"}, divider: ":"}, true
	case "smbclient", "rpcclient":
		return passwordSyntax{logins: []string{"-U", "--user"}, divider: "%"}, true
	case "lftp":
		return passwordSyntax{logins: []string{"-u"}, divider: ","}, true
	case "htpasswd", "mosquitto_passwd": //nolint:misspell // the broker's name
		return passwordSyntax{last: []string{"-b", "-bc", "-cb", "-nb", "-bn", "-Bb", "-bB", "-nbB", "-Bbn", "-bnB", "-Bbc", "-cbB", "-bcB"}}, true
	case "rabbitmqctl":
		return passwordSyntax{last: []string{"add_user", "change_password", "authenticate_user"}}, true
	case "doctl", "vercel":
		return passwordSyntax{vague: []string{"-t"}}, true
	case "nuget":
		return passwordSyntax{vague: []string{"-k"}}, true
	case "composer":
		return passwordSyntax{last: []string{"github-oauth.github.com", "gitlab-token.gitlab.com"}}, true
	case "az":
		return passwordSyntax{vague: []string{"-p"}}, true
	case "vault":
		return passwordSyntax{after: []string{"unseal"}}, true
	case "nmcli":
		return passwordSyntax{after: []string{"password", "wifi-sec.psk"}}, true
	case "ngrok":
		return passwordSyntax{after: []string{"authtoken", "add-authtoken"}}, true
	case "login": // docker login, az login, helm registry login
		return passwordSyntax{options: []string{"-p"}}, true
	}
	return passwordSyntax{}, false
}
