package console

import (
	"os"
	"os/signal"
)

// Heeded leaves out the signals that the program was started to ignore, as under nohup.
func Heeded(signals ...os.Signal) (kept []os.Signal) {
	for _, s := range signals {
		if !signal.Ignored(s) {
			kept = append(kept, s)
		}
	}
	return kept
}

// ChildSignals subscribes to the signals that a child process should get too. End it with signal.Stop.
func ChildSignals() chan os.Signal {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, Heeded(passedSignals()...)...)
	return signals
}
