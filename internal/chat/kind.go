package chat

import (
	"context"

	"github.com/assent/assent/internal/approval"
)

// Kind is all that the gate needs to know of a chat service in order to offer it. Its section of
// assent.toml, the secrets that are withheld, its flags and what `doctor` checks all follow from it.
type Kind struct {
	approval.Naming
	Settings []Setting
	// Check, if set, finds the settings that need others. Named says which keys the file has.
	Check func(named func(path string) bool, values map[string]string) []Mistake
	// Open checks the settings, and does not use the network.
	Open func(Settings, Env) (Service, error)
	// Examine asks the service about the bot for `doctor`, and changes nothing there. It returns the
	// bot's name, and whether anything is wrong that stops further checks.
	Examine func(context.Context, Checkup) (username string, healthy bool)
	// Subject heads what `doctor` says of the running gate's connection.
	Subject func(Settings) string
	// Invite says how to use a pairing code.
	Invite func(s Settings, username, code string) Invitation
	// HowToSetUp tells someone how to get the tokens. It follows "For TITLE, ".
	HowToSetUp string
	// AccountHelp says what the flag of `people add` takes, with its placeholder in backticks.
	AccountHelp string
	// Tools become subcommands of `assent SERVICE`.
	Tools []Tool
}

// Tokens lists the tokens that the service needs.
func (k Kind) Tokens() []Token {
	var tokens []Token
	for _, setting := range k.Settings {
		if setting.Token != nil {
			tokens = append(tokens, *setting.Token)
		}
	}
	return tokens
}

// Setting is one key in a service's section of assent.toml.
type Setting struct {
	Key, Default string
	Type         SettingType
	// Want says what the key takes. Valid, if set, is a further test of a value.
	Want  string
	Valid func(string) bool
	// Token is set if the key names a file with a token that the service needs in order to run.
	Token *Token
}

// SettingType says how a setting is read.
type SettingType int

// The types of setting. None accepts a value that holds a token.
const (
	Text       SettingType = iota
	Address                // an HTTP address, to which a path can be added
	SecretFile             // a path, which rules and the sandbox protect
)

// Token is a credential that comes from a variable or a file. No child process gets the variable.
type Token struct {
	Name     string // such as "bot token"
	Variable string
	// Pattern matches a whole token. Advice says what one looks like, and where to copy it from.
	Pattern, Advice string
}

// Mistake is what is wrong with a key.
type Mistake struct{ Key, Message string }

// Settings are a service's section of assent.toml, and what it may need of the rest.
type Settings struct {
	Values map[string]string // by key, with defaults and absolute paths
	// Tokens has every token by the key of its file, or is empty if the service is not set up.
	Tokens map[string]string
	// ReadSecret reads the file that a key names.
	ReadSecret func(key string) (string, error)
	PublicURL  string
	Turns      bool // an agent answers people's messages
}

// Checkup is what Examine goes by, and where it reports.
type Checkup struct {
	Settings
	// Running says that a gate is running, and Status is what that gate last recorded.
	Running bool
	Status  Status
	Chats   []approval.Chat // those that are bound
	// Each of these prints one finding.
	OK, Note, Fail func(subject, format string, args ...any)
}

// Invitation is how someone uses a pairing code.
type Invitation struct {
	Link    string // opens the bot with the code filled in; may be empty
	Where   string // follows "Send this", as in "to @shop_bot"
	Command string
}

// Tool is a command that helps to set a service up. It prints what Run returns.
type Tool struct {
	Name, Short string
	Run         func(Settings) (output, advice string, err error)
}
