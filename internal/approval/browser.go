package approval

import "strings"

// SurfaceDesktop is the web inbox.
const SurfaceDesktop = "desktop"

// The audit's events for the web inbox.
const (
	EventLoginStarted = "login_started"
	EventSignedIn     = "signed_in"
	EventSignedOut    = "signed_out"
)

// BrowserMark starts the Hash of a browser's session. No credential's hash has a colon, so a
// session can never be used as a bearer token, nor a bearer token as a session.
const BrowserMark = "browser:"

// IsBrowser reports whether the token is a session of the web inbox.
func (t Token) IsBrowser() bool { return strings.HasPrefix(t.Hash, BrowserMark) }
