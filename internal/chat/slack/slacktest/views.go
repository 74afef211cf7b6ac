package slacktest

import (
	"cmp"
	"encoding/json"
	"time"
)

const (
	triggerLife = 3 * time.Second
	maxTyped    = 3000
)

// View is a snapshot of a modal.
type View struct {
	Content

	ID              string
	User            string
	Title           string
	CallbackID      string
	PrivateMetadata string
	Inputs          []Input
	Closed          bool              // a submission was acked without errors
	Errors          map[string]string // by block id, from the ack of the last submission

	source object
}

// Input is a field of a modal.
type Input struct {
	Label    string
	BlockID  string
	ActionID string
	Optional bool
	Options  []Option // nil for a text field

	element object
}

// Option is one checkbox.
type Option struct{ Label, Value string }

// trigger is one leave to open a modal.
type trigger struct {
	user    string
	expires time.Time
	used    bool
}

func (s *Server) newTrigger(userID string) string {
	id := s.newID("trigger")
	s.triggers[id] = &trigger{user: userID, expires: s.now().Add(triggerLife)}
	return id
}

func (s *Server) openView(p params) (object, *refusal) {
	view, refused := s.readView(p["view"])
	if refused != nil {
		return nil, refused
	}
	t := s.triggers[p["trigger_id"]]
	switch {
	case t == nil:
		return nil, malformed("invalid_trigger_id", "%q was never given out", p["trigger_id"])
	case t.used:
		return nil, refuse("exchanged_trigger_id")
	case s.now().After(t.expires):
		return nil, refuse("expired_trigger_id")
	}
	t.used = true
	view.ID = s.newID("V")
	view.User = t.user
	s.views = append(s.views, &view)
	return object{"view": view.wire(object{})}, nil
}

// readView checks a modal, and works out what its user would see.
func (s *Server) readView(text string) (View, *refusal) {
	var source object
	if err := json.Unmarshal([]byte(text), &source); err != nil {
		return View{}, malformed("invalid_arguments", "view: %v", err)
	}
	if err := checkModal(source, "/view"); err != nil {
		return View{}, malformed("invalid_arguments", "%v", err)
	}
	r := renderer{server: s}
	title := r.textObject(objectAt(source, "title"))
	body := r.blocks(objectsAt(source, "blocks"))
	if len(r.inputs) > 0 && source["submit"] == nil {
		return View{}, malformed("invalid_arguments", "a modal with inputs needs submit")
	}
	r.content.Text = body
	return View{
		Content: r.content, Title: title, Inputs: r.inputs, source: source,
		CallbackID: stringAt(source, "callback_id"), PrivateMetadata: stringAt(source, "private_metadata"),
	}, nil
}

func (r *renderer) addInput(blockID string, block object) Input {
	element := objectAt(block, "element")
	input := Input{
		Label:    r.textObject(objectAt(block, "label")),
		BlockID:  blockID,
		ActionID: r.ensureID(element, "action_id"),
		Optional: block["optional"] == true,
		element:  element,
	}
	for _, option := range objectsAt(element, "options") {
		input.Options = append(input.Options, Option{Label: r.textObject(objectAt(option, "text")), Value: stringAt(option, "value")})
		r.textObject(objectAt(option, "description")) // For its links and mentions.
	}
	r.inputs = append(r.inputs, input)
	return input
}

// Initial is what a text field holds at first.
func (in Input) Initial() string { return stringAt(in.element, "initial_value") }

func (in Input) maxLength() int { return cmp.Or(intAt(in.element, "max_length"), maxTyped) }

// wire is the view as it appears in answers and payloads, with the state of its inputs.
func (v View) wire(values object) object {
	wire := object{
		"id": v.ID, "root_view_id": v.ID, "team_id": Team, "app_id": App, "bot_id": BotID,
		"callback_id": "", "private_metadata": "", "state": object{"values": values},
	}
	for key, value := range v.source {
		wire[key] = value
	}
	return wire
}
