package policy

// KindType says what a Kind is a kind of.
type KindType string

// The types of kind.
const (
	KindCommand KindType = "command" // a program and its subcommand, such as "go test"
	KindHost    KindType = "host"    // what is fetched from one host
	KindFolder  KindType = "folder"  // the files inside one folder, touched in one way
	KindTool    KindType = "tool"    // a tool that names no command, host or file
)

// Kind is a sort of call that a person can approve for the rest of an agent's session. Calls of
// one kind have the same Type and Name.
type Kind struct {
	Type KindType
	// Name is for people too, as in "go test", "docs.example.com" or "reading /srv/docs". It is not masked.
	Name string
	// Rules are the ask rules that the call's parts of this kind matched, sorted.
	Rules []string
}
