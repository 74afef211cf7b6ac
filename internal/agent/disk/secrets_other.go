//go:build !unix

package disk

// Without a time of change that cannot be set back, every folder is read every time.
func stampOf(string) stamp { return stamp{} }

func clearChangedStamps(_ string, listings []listing) { clear(listings) }

func mayBeEntered(string) bool { return true }
