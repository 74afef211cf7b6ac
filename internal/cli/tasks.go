package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/cli/local"
	"github.com/assent/assent/internal/redact"
)

func (a *app) tasksCommand() *cobra.Command {
	return parent("tasks", "Read the task board, and verify tasks", "  assent tasks list --as ana", a.tasksListCommand(),
		a.asPerson(&cobra.Command{
			Use: "verify ID", Short: "Say that a task is done", Example: "  assent tasks verify SHOP-12 --as ana", Args: takes("ID"),
			Long: "Mark a task verified. Only a person can: no agent may propose it.",
		}, personal{do: func(ctx context.Context, s session, args []string) error {
			task, err := s.VerifyTask(ctx, args[0])
			if err != nil {
				return err
			}
			say("%s", redact.Line(task.ID+" is verified by "+task.UpdatedBy+": "+task.Title))
			return nil
		}}))
}

func (a *app) tasksListCommand() *cobra.Command {
	var query client.TaskQuery
	list := listing[api.Task]{header: "ID\tPROJECT\tLIFECYCLE\tTYPE\tPARENT\tTITLE", empty: "There are no tasks.", row: func(t api.Task) []string {
		return safe(t.ID, t.Project, string(t.Lifecycle), t.Type, cmp.Or(t.ParentID, "-"), t.Title)
	}}
	cmd := list.addFlag(&cobra.Command{
		Use: "list", Short: "List the tasks, newest first", Args: takes(),
		Example: "  assent tasks list --as ana\n  assent tasks list --project shop --lifecycle ready --as ana",
	})
	cmd.Flags().StringVar(&query.Project, "project", "", "show only the tasks of this `PROJECT`")
	cmd.Flags().StringVar((*string)(&query.Lifecycle), "lifecycle", "", "show only the tasks in this `STATE`, such as ready")
	return a.asPerson(cmd, personal{do: func(ctx context.Context, s session, _ []string) error {
		tasks, err := local.Collect(s.Tasks(ctx, query), 0)
		if err != nil {
			return err
		}
		return list.print(tasks)
	}})
}
