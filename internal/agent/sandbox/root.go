package sandbox

import "github.com/assent/assent/internal/agent/disk"

// CheckRoot says why an agent that was started in a folder can have no sandbox. Unlike NewPlan, it
// does not look through the project, so it is quick.
func CheckRoot(root, userHome string) error {
	p := Plan{userHome: disk.RealPath(userHome)}
	return p.checkProject([]string{disk.RealPath(root)})
}
