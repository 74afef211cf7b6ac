package slacktest

// PressOption changes the payload of a press.
type PressOption func(payload object)

// ViaTeam names another workspace as the press's team, as happens in shared channels and on
// Enterprise Grid. The user's own team_id stays. With "" the team is null, as in an org-wide install.
func ViaTeam(id string) PressOption {
	return func(payload object) {
		if id == "" {
			payload["team"] = nil
			payload["is_enterprise_install"] = true
			return
		}
		payload["team"] = object{"id": id}
	}
}

// Press presses the first button on m whose label contains label. It reads the buttons from the
// snapshot, so an old one acts like a screen that has not caught up with an edit.
func (s *Server) Press(userID string, m Message, label string, options ...PressOption) *Delivery {
	button, found := m.Button(label)
	if !found {
		s.failScene("no button %q on %s", label, m)
	}
	return s.ForgePress(userID, m, button, options...)
}

// ForgePress sends any action id and value as a press on any message, as a modified client can.
// The message need not exist, but its channel must.
func (s *Server) ForgePress(userID string, m Message, b Button, options ...PressOption) *Delivery {
	s.mu.Lock()
	defer s.unlockAndNotify()
	c := s.mustChannel(m.Channel)
	container := object{"type": "message", "channel_id": c.id, "message_ts": m.TS, "is_ephemeral": m.OnlyFor != ""}
	if m.ThreadTS != "" {
		container["thread_ts"] = m.ThreadTS
	}
	payload := s.interaction("block_actions", s.mustUser(userID))
	payload["container"] = container
	payload["channel"] = object{"id": c.id, "name": c.name()}
	payload["response_url"] = s.newResponseURL(userID, c.id, m.TS)
	payload["actions"] = []object{{
		"type": "button", "action_id": b.ActionID, "block_id": b.BlockID, "value": b.Value,
		"text": object{"type": "plain_text", "text": b.Label}, "action_ts": s.newTS(),
	}}
	if m.OnlyFor == "" { // Slack does not store ephemeral messages, so it cannot send one back.
		payload["message"] = m.wire()
	}
	for _, option := range options {
		option(payload)
	}
	d := s.newDelivery("interactive", payload)
	d.send()
	return d
}

// interaction returns the fields that presses and submissions share.
func (s *Server) interaction(kind string, by user) object {
	return object{
		"type": kind, "api_app_id": App, "trigger_id": s.newTrigger(by.id), "is_enterprise_install": false,
		"user": object{"id": by.id, "username": by.name, "name": by.name, "team_id": by.team},
		"team": object{"id": by.team},
	}
}
