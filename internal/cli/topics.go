package cli

import "github.com/spf13/cobra"

//go:generate go test -run TestTheCommandReferenceIsUpToDate -update

// helpTopics say once what holds for many commands. They run nothing.
func helpTopics() []*cobra.Command {
	return []*cobra.Command{
		{Use: "identity", Short: "Which gate a command calls, and as whom", Long: identityHelp},
		{Use: "output", Short: "What commands print, and how they exit", Long: outputHelp},
	}
}

const identityHelp = "Each command acts as an agent, as a person or as an admin.\n\n" +
	"As an agent:\n\n" +
	"The gate is the first of --url, $ASSENT_URL, the address that `connect` saved, and the home's\n" +
	"listen address. The token is the first of --token-file, $ASSENT_TOKEN, the file in\n" +
	"$ASSENT_TOKEN_FILE, and agent.token in the home. A person's token is refused.\n\n" +
	"As a person:\n\n" +
	"Say who you are with `--as NAME` on the gate's machine, or with `--person-token-file FILE` from\n" +
	"anywhere. No environment variable does this, because an agent would inherit it.\n\n" +
	"With --as, the command opens the database and borrows a token. It calls the gate at --url or at\n" +
	"the home's listen address, and ignores $ASSENT_URL and the saved address. The token ends with\n" +
	"the command. If the command is killed, the token ends after 10 minutes, or 7 days for `watch`.\n" +
	"When no gate answers, every command but `approve`, `answer` and `watch` works on the database.\n\n" +
	"As an admin:\n\n" +
	"With --person-token-file, an admin manages people, chats and tokens from any machine. Without\n" +
	"it, these commands open the home's database, even if $ASSENT_URL is set. The gate need not be\n" +
	"running, and a change takes effect at once.\n\n" +
	"Only `serve`, `restore`, `pair`, `people add`, `chats add` and `tokens create` make a database\n" +
	"where there is none. In a home that is connected to a gate elsewhere, you need\n" +
	"--person-token-file, since the database is not there."

const outputHelp = "A command that lists things takes --json, and then prints this shape.\n\n" +
	"  {\"items\": […], \"next\": \"\"}\n\n" +
	"Control, invisible and direction characters never reach your terminal. They are spelt out, as\n" +
	"⟨U+001B⟩ in text and as \\u001b in JSON.\n\n" +
	"A failure exits with 1, and wrong usage with 2. The help of `run`, `ask`, `sandbox run` and\n" +
	"`audit verify` gives their own statuses."
