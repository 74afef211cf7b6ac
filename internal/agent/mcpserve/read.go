package mcpserve

import (
	"cmp"
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
)

const (
	defaultListed = 50
	maxListed     = 500
)

type listArgs struct {
	Project   string `json:"project,omitempty" jsonschema:"Only the tasks of this project."`
	Lifecycle string `json:"lifecycle,omitempty" jsonschema:"Only tasks that are backlog, ready, in_progress, blocked, cancelled or verified."`
	Limit     int    `json:"limit,omitempty" jsonschema:"The most tasks to list: 50 by default, and never above 500."`
}

type listed struct {
	Tasks []listedTask `json:"tasks"`
	More  bool         `json:"more" jsonschema:"Older tasks were left out. Narrow the list, or raise its limit."`
}

type listedTask struct {
	ID        string        `json:"id"`
	Project   string        `json:"project"`
	Title     string        `json:"title"`
	Lifecycle api.Lifecycle `json:"lifecycle"`
	ParentID  string        `json:"parent_id,omitempty"`
}

type taskArgs struct {
	ID string `json:"id" jsonschema:"The task's key, such as SHOP-12."`
}

type statusArgs struct {
	ID string `json:"id" jsonschema:"The proposal's id, from the call that proposed it."`
}

func (s *server) addReaders() {
	reader := func(name, description string) *mcp.Tool {
		return &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}}
	}
	mcp.AddTool(s.mcp, reader("list_tasks", "List the tasks on the board, newest first."), s.listTasks)
	mcp.AddTool(s.mcp, reader("task_detail", "Read one task on the board."), s.taskDetail)
	mcp.AddTool(s.mcp, reader("proposal_status",
		"Say whether a proposal is still waiting, what came of it, and whether a person edited it. "+
			"They may take an hour to answer, so do not poll."), s.proposalStatus)
}

func (s *server) listTasks(ctx context.Context, _ *mcp.CallToolRequest, in listArgs) (*mcp.CallToolResult, listed, error) {
	out := listed{Tasks: []listedTask{}}
	limit := min(cmp.Or(max(in.Limit, 0), defaultListed), maxListed)
	query := client.TaskQuery{Project: cmp.Or(in.Project, s.Project), Lifecycle: api.Lifecycle(in.Lifecycle)}
	for task, err := range s.Gate.Tasks(ctx, query) {
		if err != nil {
			return nil, out, explain(err)
		}
		if len(out.Tasks) == limit {
			out.More = true
			break
		}
		out.Tasks = append(out.Tasks, listedTask{task.ID, task.Project, task.Title, task.Lifecycle, task.ParentID})
	}
	return nil, out, nil
}

func (s *server) taskDetail(ctx context.Context, _ *mcp.CallToolRequest, in taskArgs) (*mcp.CallToolResult, api.Task, error) {
	task, err := s.Gate.Task(ctx, in.ID)
	if err != nil {
		return nil, task, explain(err)
	}
	return nil, task, nil
}

// proposalStatus has no typed output, since describe makes the whole result.
func (s *server) proposalStatus(ctx context.Context, _ *mcp.CallToolRequest, in statusArgs) (*mcp.CallToolResult, any, error) {
	r, err := s.Gate.Get(ctx, in.ID)
	if err != nil {
		return nil, nil, explain(err)
	}
	return describe(r), nil, nil
}
