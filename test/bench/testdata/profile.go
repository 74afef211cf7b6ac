package main

import (
	"bufio"
	"fmt"
	"os"
	"runtime/pprof"
)

// With -profile, the benchmark adds this file to cmd/assent. A line of input starts a profile with that
// name, and the next line ends it. Each is answered with an empty line.
func init() {
	go func() {
		for input := bufio.NewScanner(os.Stdin); input.Scan(); {
			cpu, heap := createProfile(input.Text()+".cpu"), createProfile(input.Text()+".heap")
			mustProfile(pprof.StartCPUProfile(cpu))
			fmt.Println()
			input.Scan()
			pprof.StopCPUProfile()
			mustProfile(pprof.WriteHeapProfile(heap))
			mustProfile(cpu.Close())
			mustProfile(heap.Close())
			fmt.Println()
		}
	}()
}

func createProfile(name string) *os.File {
	file, err := os.Create(name)
	mustProfile(err)
	return file
}

func mustProfile(err error) {
	if err != nil {
		panic(err)
	}
}
