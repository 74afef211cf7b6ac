package slacktest

import "strings"

// Command runs the app's slash command with the text after its name, in any channel, with the bot
// or without. It is lost if it comes from an outsider, or if the app lacks the commands scope.
func (s *Server) Command(userID, channelID, text string) *Delivery {
	s.mu.Lock()
	defer s.unlockAndNotify()
	by, c := s.mustUser(userID), s.mustChannel(channelID)
	d := s.newDelivery("slash_commands", object{
		"command": s.opts.Command, "text": text, "api_app_id": App, "is_enterprise_install": "false",
		"team_id": by.team, "user_id": by.id, "user_name": by.name, "channel_id": c.id, "channel_name": c.name(),
		"trigger_id": s.newTrigger(by.id), "response_url": s.newResponseURL(by.id, c.id, ""),
	})
	d.onAck = func(p params) *refusal {
		if p["response_type"] == "in_channel" {
			typed := strings.TrimSpace(s.opts.Command + " " + text)
			s.addMessage(Message{Channel: c.id, User: by.id}, s.typedDraft(typed))
		}
		if p["text"] == "" && p["blocks"] == "" && p["attachments"] == "" {
			return nil
		}
		return s.postReply(by.id, c.id, p)
	}
	if by.team == Team && s.hasScope("commands") {
		d.send()
	}
	return d
}
