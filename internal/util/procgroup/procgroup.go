// Package procgroup runs a program and its children as a group, which ends if this process dies.
// A Ctrl-C at this process's terminal does not reach the group.
package procgroup

import "os"

// Inherit returns those of the named variables that this process has, for a command's Env.
func Inherit(names []string) []string {
	env := []string{} // a command with a nil Env would get every variable
	for _, name := range names {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Options say how a group ends.
type Options struct {
	// Gentle asks the group to end when the command's context does, where the system can, and
	// does not kill it at once. The command's WaitDelay bounds the wait.
	Gentle bool
	// KeepChildren leaves running what a program started, if it ended by itself.
	KeepChildren bool
	// Scratch is a file to remove if this process dies meanwhile, where the system can.
	Scratch string
}
