package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/cli/watch"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/console"
)

// resumeLine is the safe command with which the person behind cmd undoes the stop of a session.
func (a *app) resumeLine(cmd *cobra.Command, agent, name string) string {
	return a.personLine(cmd, "resume "+watch.SessionFlags(agent, name))
}

// personLine is a command for the person behind cmd to paste. Its words must be safe already.
func (a *app) personLine(cmd *cobra.Command, words string) string {
	var who string
	for _, flag := range []string{"url", "as", "person-token-file"} {
		if given := cmd.Flag(flag); given.Changed {
			who += " --" + flag + " " + console.QuotePath(given.Value.String())
		}
	}
	return redact.Line(a.Invocation()) + " " + words + redact.Line(who)
}

func (a *app) sayStopped(cmd *cobra.Command, stops []api.StoppedSession) {
	for _, stop := range stops {
		say("\n%s stopped a session of %s at %s. To let it go on:\n  %s",
			redact.Line(stop.By), redact.Line(stop.Agent), console.LocalTime(stop.Since), a.resumeLine(cmd, stop.Agent, stop.Session))
	}
}

// resumeSession takes a session's name as it is, or as watch.SessionFlags spelt it out. An empty agent stands for any.
func (s session) resumeSession(ctx context.Context, agent, typed string) error {
	state, err := s.Paused(ctx)
	if err != nil {
		return err
	}
	name := typed
	for _, stop := range state.Sessions {
		if redact.Line(stop.Session) == typed && (agent == "" || agent == stop.Agent) {
			name = stop.Session
		}
	}
	state, err = s.ResumeAgentSession(ctx, agent, name)
	if err != nil {
		return err
	}
	say("The session may go on.")
	if state.Paused {
		sayStillPaused(state)
	}
	return nil
}

func (a *app) hereCommand() *cobra.Command {
	cmd := a.presenceCommand("here", "Keep your coding agents' own prompts at the keyboard", true,
		"Your agents' own prompts and questions stay at the keyboard, and no finished agent waits for a reply.\n"+
			"Calls that a rule asks about still come to you as requests.")
	cmd.Long = "Keep your coding agents' own prompts and questions at the keyboard. A prompt that the rules\n" +
		"give to other people, or to several, is still sent."
	return cmd
}

func (a *app) awayCommand() *cobra.Command {
	cmd := a.presenceCommand("away", "Have your coding agents ask you, and wait for your reply when they finish", false,
		"Your agents' own prompts come to you as requests.\n"+
			"An agent that finishes waits for your reply, which becomes its next instruction. `assent here` ends that.")
	cmd.Long = "Have your coding agents' own prompts and questions sent to you. An agent that finishes waits\n" +
		"for your reply, which becomes its next instruction."
	return cmd
}

func (a *app) presenceCommand(name, short string, here bool, done string) *cobra.Command {
	return a.asPerson(&cobra.Command{
		Use: name, Short: short, Example: "  assent " + name + " --as ana", Args: takes(),
	}, personal{do: func(ctx context.Context, s session, _ []string) error {
		if err := s.SetHere(ctx, here); err != nil {
			return err
		}
		say("%s", done)
		return nil
	}})
}
