// Package services is the one table of chat services.
package services

import (
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/slack"
	"github.com/assent/assent/internal/chat/telegram"
)

// All lists the services that a gate can run. A chat's id with no service's name is the first's.
func All() []chat.Kind {
	return []chat.Kind{telegram.Kind(), slack.Kind()}
}

// Namings are those of All.
func Namings() approval.Namings {
	var namings approval.Namings
	for _, kind := range All() {
		namings = append(namings, kind.Naming)
	}
	return namings
}

// Tokens are those of All.
func Tokens() []chat.Token {
	var tokens []chat.Token
	for _, kind := range All() {
		tokens = append(tokens, kind.Tokens()...)
	}
	return tokens
}
