package policy

import "testing"

func onWindows(program string, c Call) Call {
	c.Program, c.Cwd, c.Root = program, `C:\Users\Ana\shop`, `C:\Users\Ana\shop`
	return c
}

func TestWindowsPathsAreKnownByTheirShape(t *testing.T) {
	p := starterPolicy(t)
	write := func(name string) Call { return onWindows("claude", call("Write", `{"file_path":"`+name+`"}`)) }
	expect(t, p, Allow, write(`C:\\Users\\Ana\\shop\\a.go`), write(`c:/Users/Ana/shop/a.go`), write(`src\\a.go`), write(`/c/Users/Ana/shop/a`),
		write(`\\\\?\\C:\\Users\\Ana\\shop\\a`), onWindows("claude", bash("cd /c/Users/Ana/shop/src && ls")))
	expect(t, p, Ask, write(`..\\a`), write(`src\\..\\..\\a`), write(`D:\\a`), write(`D:a`), write(`\\\\host\\share\\a`), write(`\\a`), write(`.env.`),
		write(`.env::$DATA`), write(`.ENV `), onWindows("claude", bash(`cat 'src\..\.env'`)), call("Read", `{"file_path":"C:\\a\\.env"}`))
	expect(t, p, Deny, write(`.claude\\settings.json`), write(`C:\\Users\\Ana\\.claude.\\settings.json`))

	// Beside a Unix directory this is a relative path, and must not pass for one in the project.
	expect(t, p, Ask, call("Write", `{"file_path":"C:/../../home/user/project/a"}`))

	expect(t, compile(t, Allow, paths(Deny, "C:/Users/Ana/private/**")), Deny, write(`..\\private\\a`))
}

func TestNoRuleAllowsPowerShellByReadingItAsBash(t *testing.T) {
	p := starterPolicy(t)
	own := compile(t, Ask, commands(Allow, "ls *"))
	for program, tool := range map[string]string{"gemini": "run_shell_command", "codex": "Bash", "claude": "PowerShell", "cursor": "Shell"} {
		line := func(text string) Call { return onWindows(program, withCommand(tool, text)) }
		expect(t, p, Pass, line("ls"), line("echo a > b"))
		expect(t, p, Ask, line(`cat .\.env`), line(`ls src\; Remove-Item -Recurse src`))
		expect(t, own, Ask, line("ls"))
	}
}
