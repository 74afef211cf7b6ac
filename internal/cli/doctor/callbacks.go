package doctor

import (
	"context"
	"maps"
	"slices"

	"github.com/assent/assent/internal/callback"
)

// checkCallbacks posts nothing. It goes by what the gate has stored of its own tries.
func (d *doctor) checkCallbacks(ctx context.Context) {
	if _, err := callback.Load(d.config); err != nil {
		d.fail("callbacks", "%v", err)
		return
	}
	if d.store == nil {
		return
	}
	owed, err := d.store.Read(ctx).CountCallbacks()
	if err != nil {
		d.fail("callbacks", "cannot count the messages that are owed: %v", err)
		return
	}
	for _, section := range d.config.Callbacks {
		d.checkCallback(ctx, section.Name, owed[section.Name])
		delete(owed, section.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(owed)) {
		d.note("callbacks", "%s is not in %s, and messages wait for it: %d. Put [callbacks.%[1]s] back and restart the gate, "+
			"or each is given up when it is %[4]d days old", name, d.config.Home.ConfigFile(), owed[name], callback.LimitDays)
	}
}

func (d *doctor) checkCallback(ctx context.Context, name string, owed int) {
	problem, err := callback.ProblemOf(d.store.Read(ctx), name)
	switch {
	case err != nil:
		d.fail("callbacks", "cannot read what %s is owed: %v", name, err)
	case problem.Cause != "":
		d.fail("callbacks", "%s keeps failing: %s. Messages that wait: %d", name, problem.Message, owed)
	case !d.store.LastDirectory().HasReceiver(name):
		d.note("callbacks", "%s gets nothing until the gate is started with it. Start or restart the gate", name)
	default:
		d.ok("callbacks", "%s is not failing; messages that wait: %d", name, owed)
	}
}
