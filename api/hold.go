package api

// A hold is a wait that lasts until its request is answered, and that costs one byte each way now and then.
//
// A client asks for one by adding "Connection: Upgrade" and "Upgrade: assent-hold" to GET /v1/requests/{id}?wait=30s.
// After a 101 the gate sends HoldBeat at least once in each wait, and the client sends it back at once. A hold
// carries no answer: when it ends, the client reads or claims the request as usual. Any reply but a 101
// is that of an ordinary wait.
const (
	// HoldProtocol is the value of the Upgrade header.
	HoldProtocol = "assent-hold"
	// HoldBeat says that its sender is still at work.
	HoldBeat byte = '.'
	// HoldOver is the last byte from a node that works. A hold that ends without it has lost its node.
	HoldOver byte = '!'
)
