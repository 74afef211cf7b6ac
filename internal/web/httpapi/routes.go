package httpapi

import (
	"encoding/json"
	"net/http"
	"reflect"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/admission"
)

func (s *server) routes() []route {
	request, pause := reflect.TypeFor[api.Request](), reflect.TypeFor[api.Pause]()
	ok := func(meaning string) map[int]string { return map[int]string{http.StatusOK: meaning} }
	return []route{{
		method: http.MethodPost, path: "/v1/requests", name: "submit", summary: "Ask for approval of one call",
		access: agentOnly, params: []param{keyParam}, body: reflect.TypeFor[api.Submission](),
		reply: request, success: map[int]string{http.StatusCreated: "The request, whatever its status."},
		refuses: []api.Code{api.CodeKeyReused, api.CodeTooMany},
		handle:  s.submit, rechecked: true,
	}, {
		method: http.MethodGet, path: "/v1/requests", name: "listRequests", summary: "List requests; an agent sees its own",
		params: []param{statusParam, searchParam, toolParam, inProjectParam, idPrefixParam, queueParam, limitParam, cursorParam},
		reply:  reflect.TypeFor[api.List[api.Request]](), success: ok("One page, newest first."),
		handle: s.listRequests,
	}, {
		method: http.MethodGet, path: "/v1/requests/{id}", name: "getRequest", summary: "Read a request, or wait for it",
		params: []param{idParam, waitParam, untilParam, upgradeParam},
		reply:  request, success: map[int]string{
			http.StatusOK:                 "The request, still pending if the wait ran out.",
			http.StatusSwitchingProtocols: holdMeaning,
		},
		refuses: []api.Code{api.CodeNotFound},
		handle:  s.getRequest,
	}, {
		method: http.MethodPost, path: "/v1/requests/{id}/claim", name: "claim", summary: "Take the approval, which only one claim can",
		access: agentOnly, params: []param{idParam, waitParam, keyParam}, body: reflect.TypeFor[api.Claim](),
		reply: request, success: map[int]string{
			http.StatusOK:       "The claim is held: run the call, then report its outcome.",
			http.StatusAccepted: "Still pending. Do not run the call; claim again.",
		},
		refuses: []api.Code{api.CodeNotFound, api.CodeNotApproved, api.CodeClaimed, api.CodeArgsMismatch, api.CodePaused, api.CodeKeyReused},
		handle:  s.claim, rechecked: true, purpose: admission.Finishing,
	}, {
		method: http.MethodPost, path: "/v1/requests/{id}/outcome", name: "report", summary: "Say how a claimed call ended",
		access: agentOnly, params: []param{idParam}, body: reflect.TypeFor[api.Report](),
		reply: request, success: ok("The request, with its outcome."),
		refuses: []api.Code{api.CodeNotFound, api.CodeNotRunning},
		handle:  s.report, rechecked: true, purpose: admission.Finishing,
	}, {
		method: http.MethodPost, path: "/v1/requests/{id}/cancel", name: "cancel", summary: "Withdraw a request that has not been claimed",
		access: agentOnly, params: []param{idParam},
		reply: request, success: ok("The request, which can no longer run."),
		refuses: []api.Code{api.CodeNotFound, api.CodeEnded},
		handle:  s.cancel, purpose: admission.Finishing,
	}, {
		method: http.MethodPost, path: "/v1/requests/{id}/decision", name: "decide", summary: "Approve or deny a request",
		access: decider, params: []param{idParam, surfaceParam}, body: reflect.TypeFor[api.Verdict](),
		reply: request, success: ok("The request, with the decision recorded."),
		refuses: append(refusesAnAttempt(), api.CodeEdited),
		handle:  s.decide, rechecked: true,
	}, {
		method: http.MethodPost, path: "/v1/requests/{id}/edit", name: "edit", summary: "Change a pending call, without approving it",
		access: decider, params: []param{idParam, surfaceParam}, body: reflect.TypeFor[api.Edit](),
		reply: request, success: ok("The request, edited and still pending."),
		refuses: append(refusesAnAttempt(), api.CodeEdited),
		handle:  s.edit, rechecked: true,
	}, {
		method: http.MethodGet, path: "/v1/audit", name: "listAudit", summary: "List the audit",
		access: personOnly, params: []param{requestParam, relatedParam, limitParam, cursorParam},
		reply: reflect.TypeFor[api.List[api.AuditEntry]](), success: ok("One page, newest first."),
		handle: s.listAudit,
	}, {
		method: http.MethodGet, path: "/v1/events", name: "streamEvents", summary: "Follow events; an agent sees those of its own requests",
		params: []param{passiveParam, lastEventParam},
		reply:  reflect.TypeFor[api.Event](), media: eventStreamType, success: ok("Server-sent events. The data of each is one Event."),
		handle: s.streamEvents,
	}, {
		method: http.MethodGet, path: "/v1/grants", name: "listGrants", summary: "List standing approvals",
		access: personOnly, params: []param{limitParam, cursorParam},
		reply: reflect.TypeFor[api.List[api.Grant]](), success: ok("One page, newest first."),
		handle: s.listGrants,
	}, {
		method: http.MethodDelete, path: "/v1/grants/{id}", name: "revokeGrant", summary: "Revoke a standing approval",
		access: personOnly, params: []param{idParam, surfaceParam},
		reply: reflect.TypeFor[api.Grant](), success: ok("The grant that was revoked."),
		refuses: []api.Code{api.CodeNotFound},
		handle:  s.revokeGrant,
	}, {
		method: http.MethodGet, path: "/v1/pause", name: "getPause", summary: "Read the stop switch",
		reply: pause, success: ok("The stop switch."),
		handle: s.getPause,
	}, {
		method: http.MethodPost, path: "/v1/pause", name: "pause", summary: "Stop all approvals, in the projects that you cover",
		access: personOnly, params: []param{pausedProjectParam, surfaceParam},
		reply: pause, success: ok("The stop switches, as they now stand."),
		handle: func(c *call) error { return s.setPaused(c, true) },
	}, {
		method: http.MethodPost, path: "/v1/resume", name: "resume", summary: "End the gate's pause, or if it has none, those of your projects",
		access: personOnly, params: []param{pausedProjectParam, surfaceParam},
		reply: pause, success: ok("The stop switches, as they now stand."),
		handle: func(c *call) error { return s.setPaused(c, false) },
	}, {
		method: http.MethodPost, path: "/v1/sessions/resume", name: "resumeSession", summary: "Let a stopped session go on",
		access: personOnly, params: []param{surfaceParam}, body: reflect.TypeFor[api.Session](),
		reply: pause, success: ok("The stop switch, with the sessions that are still stopped."),
		refuses: []api.Code{api.CodeNotFound, api.CodeInvalid},
		handle:  s.resumeSession,
	}, {
		method: http.MethodPost, path: "/v1/presence", name: "setPresence", summary: "Say whether you are at the keyboard",
		access: personOnly, params: []param{surfaceParam}, body: reflect.TypeFor[api.Presence](),
		reply: reflect.TypeFor[api.Presence](), success: ok("The presence that was stored."),
		handle: s.setPresence,
	}, {
		method: http.MethodPost, path: "/v1/hooks", name: "hook", summary: "Handle one stage of a coding agent's tool call",
		access: agentOnly, params: []param{keyParam}, body: reflect.TypeFor[api.HookEvent](),
		reply: reflect.TypeFor[api.HookReply](), success: ok("A pass, or the request."),
		refuses: []api.Code{api.CodeKeyReused, api.CodeTooMany, api.CodeClaimed, api.CodeNotApproved, api.CodePaused, api.CodeNotFound, api.CodeArgsMismatch},
		handle:  s.hook, rechecked: true,
	}, {
		method: http.MethodGet, path: "/v1/identity", name: "getIdentity", summary: "Say whom the token stands for",
		reply: reflect.TypeFor[api.Identity](), success: ok("The token's agent or person."),
		handle: func(c *call) error { return c.reply(http.StatusOK, c.token.Identity()) },
	}, {
		method: http.MethodGet, path: "/healthz", name: "getHealth", summary: "Say that the process is serving",
		access: public, reply: reflect.TypeFor[health](), success: ok("It is. The database is not consulted."),
		handle: func(c *call) error { return c.reply(http.StatusOK, health{Status: "ok"}) },
	}, {
		method: http.MethodGet, path: "/openapi.json", name: "getOpenAPI", summary: "Describe this API",
		access: public, reply: reflect.TypeFor[json.RawMessage](), success: ok("This document."),
		handle: s.getOpenAPI,
	}}
}

// refusesAnAttempt lists what can refuse a person who acts on a request.
func refusesAnAttempt() []api.Code {
	return []api.Code{api.CodeNotYours, api.CodeNotFound, api.CodeEnded, api.CodeNotOffered, api.CodeCallerAway, api.CodePaused}
}

type health struct {
	Status string `json:"status" enum:"ok"`
}
