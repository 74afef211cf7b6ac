package load

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
)

// Work is what each caller does.
type Work string

// The kinds of work. The floor takes a Trip for all but Wait.
const (
	Trip    Work = "trip"    // ask, be approved by a person, and claim
	Allowed Work = "allowed" // ask, be allowed by Rules, claim and report
	Wait    Work = "wait"    // ask, and wait for an answer that never comes
	Detach  Work = "detach"  // ask, and leave the request pending
	Settle  Work = "settle"  // Detach, and have a person deny it
)

// Step names what is timed.
type Step string

// The steps.
const (
	RoundTrip Step = "round trip" // of a Trip, until the agent holds its claim
	Commit    Step = "commit"     // each of the three calls of Allowed
	Asking    Step = "asking"     // of Detach and Settle
	Deciding  Step = "deciding"   // of Settle
)

// Rules is the part of assent.toml that the gate needs for Allowed.
const Rules = "[[rules]]\nname = 'trusted'\nproject = ['" + trustedProject + "']\neffect = 'allow'\n"

const trustedProject = "trusted"

// server is a gate or the floor.
type server interface {
	do(context.Context, Work, call) error
	// wait calls asked once the request is stored, and returns only with an error.
	wait(ctx context.Context, c call, asked func()) error
}

// timer runs a step, and records its time.
type timer func(Step, func() error) error

// call is what an agent wants to do. No two are the same.
type call struct {
	turn int // counts from zero in each job
	tool string
	args []byte
}

func newCall(turn int, content string) call {
	unique := rand.Int32()
	if content == "" {
		return call{turn, "shell", fmt.Appendf(nil, `{"command":"git push --force-with-lease origin release/2.%d"}`, unique)}
	}
	return call{turn, "Write", fmt.Appendf(nil, `{"file_path":"/srv/shop/%d.go","content":"// %[1]d\n%s"}`, unique, content)}
}

// sourceText returns size bytes of lines like a program's, as they stand in a JSON string. Its names are
// random, so that a database cannot compress it to nothing.
func sourceText(size int) string {
	random := rand.New(rand.NewPCG(1, 2))
	name := func() []byte {
		letters := make([]byte, 3+random.IntN(8))
		for i := range letters {
			letters[i] = byte('a' + random.IntN(26))
		}
		return letters
	}
	var text strings.Builder
	for text.Len() < size {
		fmt.Fprintf(&text, `\t%s := %s.%s(%s, %d)\n`, name(), name(), name(), name(), random.IntN(100))
	}
	return strings.TrimSuffix(text.String()[:size], `\`)
}
