package approval

// Chat is a binding. It is kept after it is unbound, so that binding again cannot widen its scope.
type Chat struct {
	Place
	Private  bool // one person's, who is its Place.Owner
	Title    string
	Bound    bool
	Brief    bool     // sees only agent, tool and status, and may only deny
	Projects []string // empty means every project
	BoundBy  string   // the person who bound a group, whose projects it never exceeds; empty if it was an admin's choice
	Inherits bool     // a topic whose limits are its group's, within those of BoundBy, and change with them
	Problem  string   // why the bot cannot write there, as last seen
	MovedTo  Place    // the chat that this one became, with another id
}

// Covers reports whether the chat may be shown a request of the project.
func (c Chat) Covers(project string) bool {
	return c.Bound && Covers(c.Projects, project)
}

// ShowsWhole reports whether the chat may be shown more of a project's work than a brief card says.
func (c Chat) ShowsWhole(project string) bool { return !c.Brief && c.Covers(project) }

// Route is a chat that a request goes to.
type Route struct {
	Chat  Place
	Brief bool
}

// Card is one copy of a request in one chat. It is out of date while Shown is below Wanted.
type Card struct {
	ID        int64
	RequestID string
	Route
	MessageID  MessageID // empty until the card has been sent
	DocumentID MessageID // the message with the whole arguments, once it has arrived
	Whole      bool      // it has shown the whole call, or followed the document, so it may approve
	Moved      bool      // a newer copy in the same chat carries the buttons
	Revision   int       // of its request's call, when it was made
	Backlog    int64     // its agent's pending requests when it was made; fewer go first, so agents take turns
	Wanted     int64     // rises with each change that the card must show
	Shown      int64
	Failure    string // why delivery was given up
}
