package approval

import "slices"

// People, chats and tokens each have a limit: a list of projects. An empty list is no limit, and
// only that covers what has no project.

// noProject is the one item of a limit that covers nothing. No project's name has a line break.
const noProject = "\n"

// Covers reports whether a limit includes a project.
func Covers(limit []string, project string) bool {
	return len(limit) == 0 || slices.Contains(limit, project)
}

// CoversAll reports whether a limit includes all that another does.
func CoversAll(limit, other []string) bool { return slices.Equal(Shared(other, limit), other) }

// CoversNothing reports whether a limit is what Shared makes of two with no project in common.
func CoversNothing(limit []string) bool { return slices.Equal(limit, []string{noProject}) }

// Shared returns the limit that covers what both of two limits do. It is never stored if it CoversNothing.
func Shared(a, b []string) []string {
	if len(a) == 0 {
		return b
	}
	shared := slices.DeleteFunc(slices.Clone(a), func(project string) bool { return !Covers(b, project) })
	if len(shared) == 0 {
		return []string{noProject}
	}
	return shared
}

// SeenBy returns as much of the directory as a person may know of. For someone who is limited, that is
// what shares a project with them, with no other project named. It is for showing, never for authority.
func (d *Directory) SeenBy(viewer Person) *Directory {
	if !viewer.Limited() {
		return d
	}
	seen := &Directory{Version: d.Version, Pause: d.Pause, Nodes: d.Nodes, Leader: d.Leader}
	for _, person := range d.People {
		if person.Limited() {
			person.Projects = Shared(person.Projects, viewer.Projects)
		}
		if !CoversNothing(person.Projects) {
			seen.People = append(seen.People, person)
		}
	}
	for _, chat := range d.Chats {
		chat.Projects = Shared(d.Binding(chat.Place).Projects, viewer.Projects)
		if !CoversNothing(chat.Projects) {
			seen.Chats = append(seen.Chats, chat)
		}
	}
	for _, token := range d.Tokens {
		token = d.withHolder(token)
		token.Projects = Shared(token.Projects, viewer.Projects)
		if !CoversNothing(token.Projects) {
			seen.Tokens = append(seen.Tokens, token)
		}
	}
	for _, stop := range d.Stops {
		if viewer.Covers(stop.Project) {
			seen.Stops = append(seen.Stops, stop)
		}
	}
	for _, pause := range d.ProjectPauses {
		if viewer.Covers(pause.Project) {
			seen.ProjectPauses = append(seen.ProjectPauses, pause)
		}
	}
	return seen
}
