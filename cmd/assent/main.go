// Assent is a self-hosted approval gate for AI agents. This one program is the server and its
// command line; `assent help` lists the commands.
package main

import (
	"os"

	"github.com/assent/assent/internal/cli"
)

// version is set for a release with -ldflags "-X main.version=v1.2.3".
var version string

func main() { os.Exit(cli.Main(version)) }
