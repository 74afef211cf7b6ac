package slacktest

import (
	"strings"
	"time"
)

// method is one method of the Web API, and what a call must bring.
type method struct {
	run       func(*Server, params) (object, *refusal)
	scope     string
	required  []string
	perMinute int // 0 for no limit
	appLevel  bool
	formOnly  bool // it does not read a JSON body
}

var methods = map[string]method{
	"auth.test":             {run: (*Server).authTest},
	"apps.connections.open": {run: (*Server).openConnection, perMinute: 50, appLevel: true},
	"chat.postMessage":      {run: (*Server).postMessage, scope: "chat:write", required: []string{"channel"}, perMinute: 60},
	"chat.update":           {run: (*Server).updateMessage, scope: "chat:write", required: []string{"channel", "ts"}, perMinute: 50},
	"chat.postEphemeral":    {run: (*Server).postEphemeral, scope: "chat:write", required: []string{"channel", "user"}, perMinute: 100},
	"conversations.open":    {run: (*Server).openConversation, scope: "im:write", required: []string{"users"}, perMinute: 50},
	"conversations.info":    {run: (*Server).conversationInfo, required: []string{"channel"}, perMinute: 50, formOnly: true},
	"views.open":            {run: (*Server).openView, required: []string{"trigger_id", "view"}, perMinute: 100},

	"files.getUploadURLExternal":   {run: (*Server).startUpload, scope: "files:write", required: []string{"filename", "length"}, perMinute: 100, formOnly: true},
	"files.completeUploadExternal": {run: (*Server).completeUpload, scope: "files:write", required: []string{"files"}, perMinute: 100},
	"files.info":                   {run: (*Server).fileInfo, scope: "files:read", required: []string{"file"}, perMinute: 100, formOnly: true},
}

// callMethod checks a Web API call's token, scope and arguments, and runs it.
func (s *Server) callMethod(req request) (object, *refusal) {
	m, known := methods[req.method]
	if !known {
		return nil, malformed("unknown_method", "the emulator has no such method")
	}
	if req.unreadable != nil {
		return nil, req.unreadable
	}
	if refused := checkToken(req, m); refused != nil {
		return nil, refused
	}
	if refused := s.checkScope(m.scope); refused != nil {
		return nil, refused
	}
	if m.formOnly && req.isJSON {
		return nil, malformed("invalid_arguments", "this method takes a form, not JSON")
	}
	for _, name := range m.required {
		if req.params[name] == "" {
			return nil, malformed("invalid_arguments", "missing required field: %s", name)
		}
	}
	return m.run(s, req.params)
}

func checkToken(req request, m method) *refusal {
	token, wanted := req.token(), BotToken
	if m.appLevel {
		token, wanted = req.bearer, AppToken
	}
	switch token {
	case wanted:
		return nil
	case "":
		return refuse("not_authed")
	case BotToken, AppToken:
		return refuse("not_allowed_token_type")
	}
	return refuse("invalid_auth")
}

func (s *Server) checkScope(scope string) *refusal {
	if scope == "" || s.hasScope(scope) {
		return nil
	}
	return &refusal{code: "missing_scope", extra: object{"needed": scope, "provided": strings.Join(s.scopes, ",")}}
}

// countAgainstRate counts a call against its method's limit, or returns how long it has to wait.
// Posts count by channel, and every other method across the workspace.
func (s *Server) countAgainstRate(req request) time.Duration {
	limit := methods[req.method].perMinute
	if !s.opts.RateLimits || limit == 0 {
		return 0
	}
	key := req.method
	if key == "chat.postMessage" {
		key += " " + req.params["channel"]
	}
	now, recent := s.now(), s.recentCalls[key]
	if len(recent) == limit {
		if wait := recent[0].Add(time.Minute).Sub(now); wait > 0 {
			return wait
		}
		recent = recent[1:]
	}
	s.recentCalls[key] = append(recent, now)
	return 0
}

func (s *Server) authTest(params) (object, *refusal) {
	return object{
		"url": "https://home.slack.example/", "team": "Home", "team_id": Team,
		"user": "assent", "user_id": BotUser, "bot_id": BotID, "is_enterprise_install": false,
	}, nil
}
