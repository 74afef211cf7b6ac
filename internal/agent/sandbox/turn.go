package sandbox

// Turn describes a chat turn. Its confinement is looser than a command's: it keeps the network, and
// can write the user's home, as a coding agent and the calls that a person approves need to.
type Turn struct {
	GateHome string
	Private  []string // the gate's files outside its home
	// Files are made for the turn alone, by path. Each lies in GateHome or in TurnFolder.
	Files map[string]string
	// UserHome is empty for a user who has none.
	UserHome string
	Write    []string // [sandbox] write
	// Session names the conversation that the turn may read, and Resumed says that it has had turns before.
	Session string
	Resumed bool
}

// TurnFolder is a folder in memory that each turn has to itself.
const TurnFolder = "/dev/shm"
