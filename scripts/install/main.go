// Install installs pinned sets of packages, unless they are there, and prints the folder of each.
//
//	go run ./scripts/install sdk/typescript testdata/conda/python-tools.yml
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/assent/assent/scripts/pinned"
)

func main() {
	for _, source := range os.Args[1:] {
		dir, err := pinned.Ensure(context.Background(), source)
		if err != nil {
			fmt.Fprintln(os.Stderr, "install:", err)
			os.Exit(1)
		}
		fmt.Println(dir)
	}
}
