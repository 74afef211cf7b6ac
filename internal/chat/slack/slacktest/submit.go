package slacktest

import (
	"encoding/json"
	"maps"
	"slices"
)

// Values is what a person enters in a modal, by each input's block id, action id or label: a string
// for a text field, and for checkboxes a []string of the values or labels to tick. An input that is
// left out keeps its initial state.
type Values map[string]any

// Submit fills in a modal and submits it. What Slack's client would not send, such as an empty
// required field, is an impossible scene. The user need not be the one for whom the modal opened.
func (s *Server) Submit(userID string, view View, values Values) *Delivery {
	s.mu.Lock()
	defer s.unlockAndNotify()
	unused := maps.Clone(values)
	state := object{}
	for _, in := range view.Inputs {
		var entered any
		for _, key := range []string{in.BlockID, in.ActionID, in.Label} {
			if value, ok := values[key]; ok {
				entered = value
				delete(unused, key)
			}
		}
		if in.Options == nil {
			state[in.BlockID] = object{in.ActionID: s.textState(in, entered)}
		} else {
			state[in.BlockID] = object{in.ActionID: s.checkboxState(in, entered)}
		}
	}
	if len(unused) > 0 {
		s.failScene("the modal %q has no inputs for %v", view.Title, unused)
	}
	payload := s.interaction("view_submission", s.mustUser(userID))
	payload["view"] = view.wire(state)
	payload["response_urls"] = []object{}

	d := s.newDelivery("interactive", payload)
	d.onAck = func(p params) *refusal { return s.finishSubmission(view.ID, p) }
	d.send()
	return d
}

func (s *Server) textState(in Input, entered any) object {
	if entered == nil {
		entered = in.Initial()
	}
	text, ok := entered.(string)
	if !ok {
		s.failScene("the input %q takes a string", in.Label)
	}
	if text == "" && in.Optional {
		return object{"type": "plain_text_input", "value": nil}
	}
	if n := length(text); n < max(1, intAt(in.element, "min_length")) || n > in.maxLength() {
		s.failScene("the input %q does not accept %d characters", in.Label, n)
	}
	return object{"type": "plain_text_input", "value": text}
}

func (s *Server) checkboxState(in Input, entered any) object {
	selected := append([]object{}, objectsAt(in.element, "initial_options")...)
	if entered != nil {
		names, ok := entered.([]string)
		if !ok {
			s.failScene("the input %q takes a []string", in.Label)
		}
		selected = []object{}
		for _, name := range names {
			i := slices.IndexFunc(in.Options, func(o Option) bool { return o.Value == name || o.Label == name })
			if i < 0 {
				s.failScene("the input %q has no option %q", in.Label, name)
			}
			selected = append(selected, objectsAt(in.element, "options")[i])
		}
	}
	if len(selected) == 0 && !in.Optional {
		s.failScene("the input %q is required", in.Label)
	}
	return object{"type": "checkboxes", "selected_options": selected}
}

// finishSubmission does to a modal what the ack of its submission asks for.
func (s *Server) finishSubmission(viewID string, ack params) *refusal {
	i := slices.IndexFunc(s.views, func(v *View) bool { return v.ID == viewID })
	if i < 0 {
		return nil // The test made the view up.
	}
	view := s.views[i]
	switch action := ack["response_action"]; {
	case len(ack) == 0 || action == "clear":
		view.Closed = true
		view.Errors = nil
	case action == "errors":
		return view.showErrors(ack["errors"])
	case action == "update":
		updated, refused := s.readView(ack["view"])
		if refused != nil {
			return refused
		}
		updated.ID = view.ID
		updated.User = view.User
		*view = updated
	default:
		return malformed("invalid_payload", "the emulator has no response_action %q", action)
	}
	return nil
}

func (v *View) showErrors(text string) *refusal {
	var byBlock map[string]string
	if err := json.Unmarshal([]byte(text), &byBlock); err != nil {
		return malformed("invalid_payload", "errors: %v", err)
	}
	for blockID := range byBlock {
		if !slices.ContainsFunc(v.Inputs, func(in Input) bool { return in.BlockID == blockID }) {
			return malformed("invalid_payload", "an error for %q, which is no input block", blockID)
		}
	}
	v.Errors = byBlock
	return nil
}
