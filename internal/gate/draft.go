package gate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/secret"
)

// draft checks a submission and makes the request that is stored for it. The work on arguments
// happens here, outside the writers' lock, and the real ones go no further.
func (g *Gate) draft(token approval.Token, in api.Submission, key string) (*approval.Request, error) {
	if err := cmp.Or(requireAgent(token), checkSubmission(token, in, key)); err != nil {
		return nil, err
	}
	canonical, err := canonicalArgs(in.Args)
	if err != nil {
		return nil, err
	}
	r := &approval.Request{
		ID: secret.NewID(), Kind: api.KindParked, Status: api.StatusPending,
		Agent: token.Agent, TokenID: token.ID, Tool: in.Tool, Session: in.Session, Cwd: in.Cwd,
		Initiator:    cmp.Or(token.Owner, in.Initiator),
		Fingerprint:  g.fingerprint(canonical),
		Requirements: []approval.Requirement{{}},
	}
	r.Summary, _ = redact.Text(in.Summary)
	if r.Project, err = projectOf(token, in.Project); err != nil {
		return nil, err
	}
	if in.Chat != "" {
		if r.Chat, err = approval.ParseChat(in.Chat); err != nil {
			return nil, err
		}
	}
	if r.Args, r.Masked, err = redact.JSON(in.Args); err != nil {
		return nil, err
	}
	if r.Scope, err = g.scopeOf(canonical, in.Cwd); err != nil {
		return nil, err
	}
	if key != "" {
		r.IdempotencyKey = secret.Hash(key)
		r.BodyFingerprint = g.bodyFingerprint(r, in)
	}
	return r, nil
}

func checkSubmission(token approval.Token, in api.Submission, key string) error {
	switch {
	case strings.TrimSpace(in.Tool) == "":
		return approval.Refuse(api.CodeInvalid, "tool is missing; name the tool that the agent wants to run")
	case in.ExpiresIn < 0:
		return approval.Refuse(api.CodeInvalid, `expires_in must be positive, such as "90s"`)
	case !token.Host && (in.Initiator != "" || in.Chat != ""):
		return approval.Refuse(api.CodeForbidden,
			"only a host token may name an initiator or a chat; leave them out, or use `assent tokens create --agent NAME --host`")
	case in.Initiator != "" && !isPersonRef(in.Initiator):
		return approval.Refuse(api.CodeInvalid,
			"initiator must be an enrolled name or telegram:ID with the numeric id; a @username can change hands")
	}
	return cmp.Or(
		approval.CheckLabel("tool", in.Tool, approval.MaxLabel),
		approval.CheckLabel("project", in.Project, approval.MaxLabel),
		approval.CheckLabel("session", in.Session, approval.MaxLabel),
		approval.CheckLabel("cwd", in.Cwd, approval.MaxCwd),
		approval.CheckText("summary", in.Summary, approval.MaxSummary),
		approval.CheckLabel("Idempotency-Key", key, approval.MaxLabel),
	)
}

func isPersonRef(ref string) bool {
	if chat, err := approval.ParseChat(ref); err == nil {
		return chat.Private() && chat.String() == ref && chat.Topic == 0
	}
	return approval.CheckName("initiator", ref) == nil
}

func projectOf(token approval.Token, named string) (string, error) {
	allowed := strings.Join(token.Projects, ", ")
	switch {
	case len(token.Projects) == 0 || slices.Contains(token.Projects, named):
		return named, nil
	case named == "" && len(token.Projects) == 1:
		return token.Projects[0], nil
	case named == "":
		return "", approval.Refuse(api.CodeInvalid, "project is missing; this token must name one of: %s", allowed)
	}
	return "", approval.Refuse(api.CodeForbidden, "this token may not ask for project %q; name one of: %s", named, allowed)
}

func (g *Gate) bodyFingerprint(r *approval.Request, in api.Submission) string {
	var parts [][]byte
	for _, part := range []string{
		r.Tool, r.Fingerprint, in.Summary, r.Project, r.Session, r.Cwd, r.Initiator, in.Chat,
		strconv.FormatInt(int64(in.ExpiresIn), 10), strconv.FormatBool(in.Ask),
	} {
		parts = append(parts, []byte(part))
	}
	return g.fingerprint(parts...)
}
