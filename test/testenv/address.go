package testenv

import (
	"context"
	"errors"
	"net"
)

// FreeAddress returns a loopback address on which nothing listens. Its port is left in TIME_WAIT,
// so for a minute Linux gives it to no parallel test, while a server that names it can listen there.
func FreeAddress() (string, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), errors.Join(hangUpOnce(listener), listener.Close())
}

// hangUpOnce closes a connection from the listener's side first, which is the side that then waits.
func hangUpOnce(listener net.Listener) error {
	caller, err := new(net.Dialer).DialContext(context.Background(), "tcp", listener.Addr().String())
	if err != nil {
		return err
	}
	accepted, err := listener.Accept()
	if err == nil {
		err = accepted.Close()
	}
	return errors.Join(err, caller.Close())
}
