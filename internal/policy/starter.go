package policy

import _ "embed"

//go:embed starter.toml
var starter string

// Starter returns commented rules for coding agents, as the text of an assent.toml.
func Starter() string { return starter }
