package gate

import "github.com/assent/assent/internal/approval"

// RequireAgent refuses a person's token, so that a surface can do so before it reads any input.
func RequireAgent(token approval.Token) error { return requireAgent(token) }

// RequirePerson refuses an agent's token.
func RequirePerson(token approval.Token) error { return requirePerson(token) }
