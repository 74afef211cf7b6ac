package main

import (
	"bytes"
	"io"
	"net"
	"time"
)

// The relay puts a database at a distance. It passes on what a gate sends at once, and holds each byte that
// the database sends for the whole of the delay. That is the same to both ends as half of it each way,
// since neither can see the other's clock, and it takes half as many timers.

// inFlight is how many reads one link holds at a time. Each has up to 64 KiB, so the delay sets no limit
// on the rate that either end could reach.
const inFlight = 4096

// serveRelay returns when the listener fails.
func serveRelay(listener net.Listener, database string, delay time.Duration) error {
	for {
		near, err := listener.Accept()
		if err != nil {
			return err
		}
		far, err := net.Dial("tcp", database)
		if err != nil {
			return err
		}
		alarm, err := newAlarm()
		if err != nil {
			return err
		}
		go func() {
			_, _ = io.Copy(struct{ io.Writer }{far}, struct{ io.Reader }{near}) // hides splice, which takes twice the system calls
			_ = far.Close()
		}()
		go func() {
			copyLate(near, far, delay, alarm.sleepUntil)
			_, _ = near.Close(), alarm.Close()
		}()
	}
}

// copyLate writes what it reads a delay later, and goes on reading meanwhile. It returns when from has ended.
func copyLate(to io.Writer, from io.Reader, delay time.Duration, sleepUntil func(time.Time)) {
	type parcel struct {
		data []byte
		due  time.Time
	}
	parcels := make(chan parcel, inFlight)
	go func() {
		defer close(parcels)
		buffer := make([]byte, 64<<10)
		for {
			n, err := from.Read(buffer)
			if n > 0 {
				parcels <- parcel{bytes.Clone(buffer[:n]), time.Now().Add(delay)}
			}
			if err != nil {
				return
			}
		}
	}()
	for p := range parcels {
		sleepUntil(p.due)
		_, _ = to.Write(p.data) // if the gate has hung up, the other direction closes from
	}
}
