package store

import (
	"errors"
	"strconv"
	"time"

	"github.com/assent/assent/api"
)

// Task is a task as it is stored.
type Task struct {
	api.Task
	Seq      int64
	Revision int64 // rises with every change
}

var tasks = newTable("tasks",
	number("seq", func(t *Task) *int64 { return &t.Seq }),
	text("id", func(t *Task) *string { return &t.ID }),
	text("project", func(t *Task) *string { return &t.Project }),
	text("title", func(t *Task) *string { return &t.Title }),
	text("type", func(t *Task) *string { return &t.Type }),
	text("parent_id", func(t *Task) *string { return &t.ParentID }),
	text("lifecycle", func(t *Task) *api.Lifecycle { return &t.Lifecycle }),
	number("revision", func(t *Task) *int64 { return &t.Revision }),
	text("request_id", func(t *Task) *string { return &t.RequestID }),
	moment("created_at", func(t *Task) *time.Time { return &t.CreatedAt }),
	moment("updated_at", func(t *Task) *time.Time { return &t.UpdatedAt }),
	text("updated_by", func(t *Task) *string { return &t.UpdatedBy }),
	freeText("why", func(t *Task) *string { return &t.Why }),
)

// Task finds a task by its exact key.
func (r Reader) Task(id string) (Task, error) {
	if !storable(id) {
		return Task{}, ErrNotFound
	}
	return tasks.one(r, `WHERE id = ?`, id)
}

// TaskFilter selects a page of tasks. A task must match every field that is set.
type TaskFilter struct {
	Projects   []string // those that the reader may see
	Project    string   // the one that the reader asked for
	Lifecycles []api.Lifecycle
	Page
}

// Tasks returns one page, newest first, and the Before of the next page, or 0.
func (r Reader) Tasks(filter TaskFilter) (page []api.Task, next int64, err error) {
	var where conditions
	var lifecycles []string
	for _, lifecycle := range filter.Lifecycles {
		lifecycles = append(lifecycles, string(lifecycle))
	}
	where.oneOf("project", filter.Projects)
	where.equal("project", filter.Project)
	where.oneOf("lifecycle", lifecycles)
	clauses, args := where.page("seq", filter.Page)
	found, err := tasks.all(r, clauses, args...)
	if len(found) > filter.size() {
		found = found[:filter.size()]
		next = found[len(found)-1].Seq
	}
	page = make([]api.Task, len(found))
	for i, task := range found {
		page[i] = task.Task
	}
	return page, next, err
}

// CountTasks counts the tasks in each lifecycle, in some projects or in all.
func (r Reader) CountTasks(projects ...string) (map[api.Lifecycle]int, error) {
	var where conditions
	where.oneOf("project", projects)
	counts := map[api.Lifecycle]int{}
	err := r.rows(`SELECT lifecycle, count(*) FROM tasks `+where.clause()+` GROUP BY lifecycle`, where.args, func(rows scanner) error {
		var lifecycle api.Lifecycle
		var count int
		err := rows.Scan(&lifecycle, &count)
		counts[lifecycle] = count
		return err
	})
	return counts, err
}

// AddTask stores a new task, and returns its key. A project's first task fixes the prefix of its
// keys: the one that is offered, with a number after it if another project has that.
func (tx *Tx) AddTask(task api.Task, offeredPrefix string) (id string, err error) {
	var prefix string
	var last int64
	err = tx.row(`SELECT prefix, last_number FROM task_prefixes WHERE project = ?`, []any{task.Project}, &prefix, &last)
	if errors.Is(err, ErrNotFound) {
		prefix, err = tx.freePrefix(offeredPrefix)
	}
	if err != nil {
		return "", err
	}
	if err := tx.exec(`INSERT INTO task_prefixes (project, prefix, last_number) VALUES (?, ?, ?)
		ON CONFLICT (project) DO UPDATE SET last_number = excluded.last_number`, task.Project, prefix, last+1); err != nil {
		return "", err
	}
	stored := Task{Task: task, Revision: 1}
	stored.ID = prefix + "-" + strconv.FormatInt(last+1, 10)
	if err := tx.row(`SELECT coalesce(max(seq), 0) + 1 FROM tasks`, nil, &stored.Seq); err != nil {
		return "", err
	}
	return stored.ID, tasks.insert(tx, &stored)
}

func (tx *Tx) freePrefix(offered string) (string, error) {
	for prefix, n := offered, 2; ; prefix, n = offered+strconv.Itoa(n), n+1 {
		var holders int
		if err := tx.row(`SELECT count(*) FROM task_prefixes WHERE prefix = ?`, []any{prefix}, &holders); err != nil {
			return "", err
		}
		if holders == 0 {
			return prefix, nil
		}
	}
}

// MoveTask sets a task's lifecycle, in the database and in task.
func (tx *Tx) MoveTask(task *Task, to api.Lifecycle, by string) error {
	task.Lifecycle, task.Revision, task.UpdatedAt, task.UpdatedBy = to, task.Revision+1, tx.Now, by
	return tx.exec(`UPDATE tasks SET lifecycle = ?, revision = ?, updated_at = ?, updated_by = ? WHERE id = ?`,
		string(to), task.Revision, micros(tx.Now), by, task.ID)
}
