package slacktest

import "time"

const (
	responseURLLife = 30 * time.Minute
	responseURLUses = 5
)

// responder is what stands behind the response_url of one press or command.
type responder struct {
	user      string
	channel   string
	pressedTS string // the message whose button was pressed; empty for a command
	expires   time.Time
	uses      int
}

func (s *Server) newResponseURL(userID, channelID, pressedTS string) string {
	id := s.newID("response")
	s.responders[id] = &responder{user: userID, channel: channelID, pressedTS: pressedTS, expires: s.now().Add(responseURLLife)}
	return "http://" + s.address + "/respond/" + id
}

// respond takes a post to a response_url. It needs no token, and no membership of the channel.
func (s *Server) respond(req request) (object, *refusal) {
	r := s.responders[req.id]
	switch {
	case r == nil:
		return nil, refuse("invalid_url")
	case req.unreadable != nil:
		return nil, req.unreadable
	case !req.isJSON:
		return nil, malformed("invalid_payload", "a response_url takes JSON")
	case s.now().After(r.expires):
		return nil, refuse("expired_url")
	case r.uses == responseURLUses:
		return nil, refuse("used_url")
	}
	r.uses++

	p := req.params
	pressed := s.findMessage(r.channel, r.pressedTS)
	if isTrue(p["delete_original"]) {
		s.deleteMessage(pressed)
		return object{}, nil
	}
	if r.pressedTS == "" || isFalse(p["replace_original"]) {
		return object{}, s.postReply(r.user, r.channel, p)
	}
	d, refused := s.readDraft(p)
	if refused != nil {
		return nil, refused
	}
	if pressed == nil {
		return nil, refuse("message_not_found")
	}
	s.editMessage(pressed, d)
	return object{}, nil
}

// postReply posts the answer to a press or command, which is ephemeral unless it says otherwise.
func (s *Server) postReply(userID, channelID string, p params) *refusal {
	reply := Message{Channel: channelID, User: BotUser}
	switch p["response_type"] {
	case "in_channel":
	case "", "ephemeral":
		reply.OnlyFor = userID
	default:
		return malformed("invalid_payload", "unknown response_type %q", p["response_type"])
	}
	d, refused := s.readDraft(p)
	if refused != nil {
		return refused
	}
	reply.ThreadTS, refused = s.findThread(channelID, p["thread_ts"])
	if refused != nil {
		return refused
	}
	s.addMessage(reply, d)
	return nil
}
