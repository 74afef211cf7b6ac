package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/console"
)

func (a *app) pauseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "pause", Short: "Stop all approvals", Example: "  assent pause --as ana\n  assent pause --project support --as ana", Args: takes(),
		Long: "Deny every new request, and approve nothing, until a person resumes the gate.\nWork that is running goes on.\n" +
			"If you are limited to some projects, this pauses only those.",
	}
	project := cmd.Flags().String("project", "", "pause only this `PROJECT`")
	return a.asPerson(cmd, personal{do: func(ctx context.Context, s session, _ []string) error {
		pause := s.Pause
		if cmd.Flags().Changed("project") {
			pause = func(ctx context.Context) (api.Pause, error) { return s.PauseProject(ctx, *project) }
		}
		state, err := pause(ctx)
		if err != nil {
			return err
		}
		if state.Paused {
			say("Paused by %s since %s. Nothing is approved until someone resumes.", redact.Line(state.By), console.LocalTime(state.Since))
		}
		a.sayPausedProjects(cmd, state.Projects)
		return nil
	}})
}

func (a *app) resumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "resume", Short: "End a pause, or the stop of a session", Args: takes(),
		Long: "End the pause of the whole gate. If it has none, end the pauses of your projects. With\n" +
			"--session, let a stopped session go on instead. The call on which it was stopped may then ask\n" +
			"again.",
		Example: "  assent resume --as ana\n  assent resume --project support --as ana\n" +
			"  assent resume --session 5f1c9a --as ana\n  assent resume --session main --agent builder --as ana",
	}
	project := cmd.Flags().String("project", "", "end only the pause of this `PROJECT`")
	name := cmd.Flags().String("session", "", "let the stopped `SESSION` go on, and leave a pause as it is")
	agent := cmd.Flags().String("agent", "", "the `AGENT` whose session it is, if several have one of that name")
	return a.asPerson(cmd, personal{do: func(ctx context.Context, s session, _ []string) error {
		given := cmd.Flags().Changed // an empty name must not end the gate's pause instead
		resume := s.Resume
		switch {
		case given("session") && given("project"):
			return errors.New("--session ends a stop, and --project a pause; give one at a time")
		case given("session"):
			return s.resumeSession(ctx, *agent, *name)
		case given("agent"):
			return errors.New("--agent only says whose session is meant; add --session NAME, or leave it out to end a pause")
		case given("project"):
			resume = func(ctx context.Context) (api.Pause, error) { return s.ResumeProject(ctx, *project) }
		}
		state, err := resume(ctx)
		if err != nil {
			return err
		}
		switch {
		case state.Paused:
			sayStillPaused(state)
		case len(state.Projects) > 0:
			say("The gate is not paused, but for these projects.")
		default:
			say("The gate is not paused. Requests are asked about again.")
		}
		a.sayPausedProjects(cmd, state.Projects)
		a.sayStopped(cmd, state.Sessions)
		return nil
	}})
}

func sayStillPaused(state api.Pause) {
	say("The whole gate is still paused, by %s.", redact.Line(state.By))
}

func (a *app) sayPausedProjects(cmd *cobra.Command, pauses []api.PausedProject) {
	for _, pause := range pauses {
		project := redact.Line(pause.Project)
		say("%s paused the project %s at %s. To resume it:\n  %s",
			redact.Line(pause.By), project, console.LocalTime(pause.Since), a.personLine(cmd, "resume --project="+console.QuotePath(project)))
	}
}
