package testenv

import (
	"net"
	"testing"
)

// Without the reservation, this many draws from Linux's few thousand ports all but surely repeat one.
func TestAFreeAddressIsGivenOnceAndCanBeListenedOn(t *testing.T) {
	given := map[string]bool{}
	for range 500 {
		address, err := FreeAddress()
		if err != nil {
			t.Fatal(err)
		}
		if given[address] {
			t.Fatalf("%s was given twice in %d draws", address, len(given)+1)
		}
		given[address] = true
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		if err := listener.Close(); err != nil {
			t.Fatal(err)
		}
	}
}
