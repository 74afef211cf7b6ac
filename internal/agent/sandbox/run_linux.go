package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// teardownMilliseconds is how long Run waits for an empty sandbox to go, before it leaves that to the watcher.
const teardownMilliseconds = 2000

// Run runs a command confined, and waits for it, but not for what it leaves in the background. After
// an error the command has not run. Only the assent program may call it, since it may start
// `assent sandbox tidy` from its own file.
func Run(p Plan, command Command) (Result, error) {
	bwrap, err := findBwrap()
	if err != nil {
		return Result{}, err
	}
	if p.canWrite(bwrap) {
		return Result{}, fmt.Errorf("%s would be writable in the sandbox; work in another folder, or take it out of sandbox.write", bwrap)
	}
	view := p.gitView()
	for file := range view {
		if filepath.Base(filepath.Dir(file)) == "info" {
			// Git makes it too, unless it is told not to.
			_ = inRealFolder(filepath.Dir(file), func(name string) error { return os.Mkdir(name, 0o777) })
			p.addPlaceholder(placeholder{Path: file, IsFile: true})
		}
	}
	cleanup := p.cleanup()
	locks, err := lockPlaceholders(p.placeholders)
	leftToWatcher := false
	defer func() {
		closeAll(locks)
		if !leftToWatcher {
			removePlaceholders(p.placeholders)
		}
	}()
	if err != nil {
		return Result{}, err
	}
	names, began := namedInTemp(command.Dir, command.Argv), time.Now().Add(-time.Second)
	box, err := p.start(bwrap, command, names, view)
	if err != nil {
		return Result{}, err
	}
	defer box.close()
	watcher, err := startWatcher(box.first, cleanup, locks)
	if err != nil {
		box.abort()
		return Result{}, fmt.Errorf("cannot start the sandbox's watcher: %w", err)
	}
	process, err := box.awaitCommandProcess()
	if err != nil {
		box.abort()
		watcher.stop()
		return Result{}, box.explainFailure(err)
	}

	record := p.recordRunning(box.firstID)
	status, alone := box.run(process, command.Signals)
	ended := alone && awaitExit(box.first.Fd(), teardownMilliseconds)
	notes := slices.Concat(cleanup.takeNotes(), cleanup.setAside(), p.linkOutOfTemp(names, began))
	if ended {
		_ = os.Remove(record) // otherwise the next command does
		watcher.stop()
	} else {
		_ = watcher.input.Close()
		leftToWatcher = true
	}
	return Result{Status: status, Notes: notes}, nil
}
