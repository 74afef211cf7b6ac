package toolcall

// The arguments in which a shell call gives its command's standard input. It has at most one.
const (
	// ArgInput holds the whole input.
	ArgInput = "stdin"
	// ArgSecretInput holds a digest of an input that may be a password. Its name gets it masked.
	ArgSecretInput = "stdin_secret"
	// ArgUnseenInput says why an input could not be included. No grant covers such a call.
	ArgUnseenInput = "stdin_unseen"
)
