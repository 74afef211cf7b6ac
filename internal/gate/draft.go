package gate

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/secret"
)

// draft is a checked submission. The work on arguments is done in making it, outside the
// writers' lock.
type draft struct {
	request *approval.Request // a template: each try of a transaction clones it
	args    []byte            // the real ones, canonical
	masked  redact.Masked     // the ones that are shown and stored
	short   shortForm         // the ones that are stored if nobody is asked
	essence string            // keyed fingerprint of the arguments, less their description
	in      api.Submission
	rules   *policy.Policy
	how     policy.Call // what the rules were told, beyond the request
	verdict policy.Verdict
	effect  policy.Effect
	life    time.Duration
}

// draft checks a submission and masks its secrets.
func (g *Gate) draft(ctx context.Context, token approval.Token, in api.Submission, key string) (*draft, error) {
	return g.draftOnDisk(ctx, token, in, key, nil)
}

// draftOnDisk is draft for a call at whose paths a hook has looked, which tells when a link leads
// to a file of secrets.
func (g *Gate) draftOnDisk(ctx context.Context, token approval.Token, in api.Submission, key string, files []api.DiskFile) (*draft, error) {
	if err := cmp.Or(token.RequireAgent(), checkSubmission(token, in, key)); err != nil {
		return nil, err
	}
	r := &approval.Request{
		Call: approval.Call{
			ID: secret.NewID(), Kind: api.KindParked, Agent: token.Agent, TokenID: token.ID, Tool: in.Tool,
			Session: cmp.Or(token.Session, in.Session), Cwd: in.Cwd, Editable: in.Editable, Detached: in.Detached,
		},
		State: approval.State{Status: api.StatusPending},
	}
	d := &draft{request: r, in: in}
	project, err := projectOf(token, in.Project)
	if err != nil {
		return nil, err
	}
	r.Project = project
	if err := g.address(ctx, r, token, in); err != nil {
		return nil, err
	}
	if err := g.readArgs(d, files); err != nil {
		return nil, err
	}
	r.Identity = g.identityOf(r, d.essence, token)
	r.Summary = d.masked.Text(in.Summary)
	if key != "" {
		r.IdempotencyKey = secret.Hash(key)
		r.BodyFingerprint = g.fingerprintText(r.Tool, r.Fingerprint, in.Summary, r.Project, r.Session, r.Cwd, r.Initiator, in.Chat,
			strconv.FormatInt(int64(in.ExpiresIn), 10), strconv.FormatBool(in.Ask), string(r.Annotations))
	}
	return d, nil
}

// identityOf is equal for calls that a person would take for the same. A chat turn's are its own: a
// person who asks anew has not repeated a denied call.
func (g *Gate) identityOf(r *approval.Request, essence string, asker approval.Token) string {
	var turn string
	if asker.IsTurn() {
		turn = asker.ID
	}
	return g.fingerprintText(r.Agent, r.Tool, r.Project, r.Cwd, r.Initiator, essence, turn)
}

func (g *Gate) readArgs(d *draft, files []api.DiskFile) (err error) {
	r := d.request
	d.args, err = canonicalArgs(d.in.Args)
	if err != nil {
		return err
	}
	d.masked, err = redact.Call(r.Tool, d.in.Args, files)
	if err != nil {
		return err
	}
	r.Args, r.Masked = d.masked.Args, d.masked.Count
	r.Annotations, err = readAnnotations(d.in.Annotations)
	if err != nil {
		return err
	}
	essence, err := identifyingArgs(r.Tool, d.args)
	if err != nil {
		return err
	}
	r.Fingerprint, d.essence = g.fingerprint(d.args), g.fingerprint(essence)
	return nil
}

// dropSecrets takes the call's masked secrets out of what the rules and the hook made of its real
// arguments. It is for a draft that has been judged, and is about to be stored.
func (d *draft) dropSecrets() {
	r := d.request
	disk := &r.Hook.Disk
	disk.Files = d.masked.Files(disk.Files, r.Cwd, r.Hook.Root, disk.Home)
	if slices.ContainsFunc(r.Kinds, func(kind approval.CallKind) bool { return d.masked.IsRevealedBy(kind.Words) }) {
		r.Kinds = nil
	}
}

func readAnnotations(annotations []byte) ([]byte, error) {
	if len(annotations) == 0 || string(annotations) == "null" {
		return nil, nil
	}
	canonical, err := canonicalArgs(annotations)
	valid := err == nil && len(canonical) <= approval.MaxAnnotations
	if !valid {
		return nil, approval.Refuse(api.CodeInvalid, "annotations must be a JSON object of at most %d bytes", approval.MaxAnnotations)
	}
	masked, _, err := redact.JSON(canonical)
	return masked, err
}

// address sets whom and where a request came from, and gives an enrolled initiator their
// enrolled name. A host with an owner may name nobody else.
func (g *Gate) address(ctx context.Context, r *approval.Request, token approval.Token, in api.Submission) (err error) {
	r.Chat, r.Initiator = token.Chat, token.Owner
	if in.Chat != "" {
		r.Chat, err = g.config.Namings.ParsePlace(in.Chat)
		if err != nil {
			return err
		}
	}
	if in.Initiator == "" {
		return nil
	}
	account, err := g.config.Namings.ParseInitiator(in.Initiator)
	if err != nil {
		return err
	}
	dir, err := g.store.Directory(ctx)
	if err != nil {
		return err
	}
	person, enrolled := dir.PersonByAccount(account)
	naming, isAccount := g.config.Namings.Of(account.Service)
	switch {
	case !isAccount:
		person, _ = dir.Person(in.Initiator)
	case !enrolled && token.Guests && naming.IsOnePerson(account.ID):
		r.Guest = account
	}
	r.Initiator = cmp.Or(person.Name, in.Initiator)
	if token.Owner != "" && !strings.EqualFold(token.Owner, r.Initiator) {
		return approval.Refuse(api.CodeForbidden,
			"every request of this token is %s's; leave initiator out, or use a host token without an owner", token.Owner)
	}
	return nil
}

func checkSubmission(token approval.Token, in api.Submission, key string) error {
	switch {
	case strings.TrimSpace(in.Tool) == "":
		return approval.Refuse(api.CodeInvalid, "tool is missing; name the tool that the agent wants to run")
	case in.ExpiresIn < 0:
		return approval.Refuse(api.CodeInvalid, `expires_in must be positive, such as "90s"`)
	case in.Detached && token.IsTurn():
		return approval.Refuse(api.CodeInvalid, "a chat turn cannot detach a request, since its token ends with the turn; wait for the answer, or propose an action")
	case !token.Host && (in.Initiator != "" || in.Chat != ""):
		return approval.Refuse(api.CodeForbidden,
			"only a host token may name an initiator or a chat; leave them out, or use `assent tokens create --agent NAME --host`")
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
