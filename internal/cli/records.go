package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/cli/local"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/console"
)

func (a *app) auditCommand() *cobra.Command {
	var limit uint16
	var request string
	list := listing[api.AuditEntry]{header: "TIME\tEVENT\tREQUEST\tDETAILS", empty: "Nothing is on record.", row: func(e api.AuditEntry) []string {
		return safe(console.LocalTime(e.At), e.Event, cmp.Or(e.RequestID, "-"), entryDetails(e))
	}}
	cmd := list.addFlag(&cobra.Command{
		Use: "audit", Short: "List what has happened, newest last, or verify that record", Args: takes(),
		Example: "  assent audit --as ana\n  assent audit --limit 0 --json --as ana > audit.json",
	})
	cmd.Flags().Uint16Var(&limit, "limit", 50, "show only the newest `N` entries; 0 shows all")
	cmd.Flags().StringVar(&request, "request", "", "show only the entries about the request with this `ID`")
	cmd.AddCommand(a.auditHeadCommand(), a.auditVerifyCommand(), a.auditExportCommand())
	return a.asPerson(cmd, personal{do: func(ctx context.Context, s session, _ []string) (err error) {
		if request != "" {
			request, err = s.completeID(ctx, request)
			if err != nil {
				return err
			}
		}
		entries, err := s.auditEntries(ctx, client.AuditQuery{RequestID: request}, int(limit))
		if err != nil {
			return err
		}
		if limit > 0 && len(entries) == int(limit) {
			console.Warn("these are the newest %d entries; --limit 0 shows all", limit)
		}
		return list.print(entries)
	}})
}

// auditEntries returns the newest entries, oldest first. A limit of 0 returns all.
func (s session) auditEntries(ctx context.Context, query client.AuditQuery, limit int) ([]api.AuditEntry, error) {
	entries, err := local.Collect(s.Audit(ctx, query), limit)
	slices.Reverse(entries)
	return entries, err
}

// entryDetails words what an entry holds beside its time, event and request. It is not yet safe.
func entryDetails(e api.AuditEntry) string {
	who := cmp.Or(e.Person, e.Actor)
	if e.Actor != "" && e.Actor != who {
		who += " (" + e.Actor + ")"
	}
	var call, project, reason string
	if e.RequestID == "" {
		project = e.Project
	}
	if e.Event == approval.EventRequested {
		call = "agent " + e.Agent + ", tool " + e.Tool
	}
	if e.Reason != string(api.ReasonPerson) {
		reason = strings.ReplaceAll(e.Reason, "_", " ")
	}
	where := console.Joined(" ", console.Labelled("by ", who), console.Labelled("via ", e.Surface), console.Labelled("in ", e.Chat))
	if e.Surface == approval.SurfaceSandbox && e.Person == "" {
		where, reason = "to run inside the sandbox", ""
	}
	return console.Joined(" · ", call, console.Labelled("project ", project), where, string(e.Decision), reason, e.Detail)
}

// coveredBy words what a grant covers. It is not yet safe.
func coveredBy(g api.Grant) string {
	covers := g.Command
	switch approval.ScopeKind(g.Scope) {
	case approval.ScopeTool:
		return "any arguments"
	case approval.ScopeSession:
		return g.Covers + ", for session " + g.Session
	case approval.ScopeHost:
		return "any address on " + g.Covers
	case approval.ScopeFile:
		return "the file " + g.Covers
	case approval.ScopeFiles:
		covers = "any files"
	case approval.ScopeCall:
		covers = console.Joined(" ", g.Command, "(the exact call of request "+g.RequestID+")")
	}
	return console.Joined(" ", covers, console.Labelled("in ", g.Cwd))
}

func (a *app) grantsCommand() *cobra.Command {
	list := listing[api.Grant]{header: "ID\tGIVER\tAGENT\tPROJECT\tTOOL\tUNTIL\tCOVERS", empty: "There are no grants.", row: func(g api.Grant) []string {
		tool := g.Tool
		if approval.ScopeKind(g.Scope) == approval.ScopeSession {
			tool = "-" // its kind may span several
		}
		agent := approval.AgentWithProgram(g.Agent, g.Program)
		return safe(g.ID, g.Person, agent, cmp.Or(g.Project, "-"), tool, console.LocalTime(g.ExpiresAt), coveredBy(g))
	}}
	return parent("grants", `List and revoke standing approvals ("Always" and "For this session")`, "  assent grants list --as ana",
		a.asPerson(list.addFlag(&cobra.Command{
			Use: "list", Short: "List the standing approvals", Example: "  assent grants list --as ana", Args: takes(),
		}), personal{do: func(ctx context.Context, s session, _ []string) error {
			grants, err := s.Grants(ctx)
			if err != nil {
				return err
			}
			return list.print(grants)
		}}),
		a.asPerson(&cobra.Command{
			Use: "revoke ID", Short: "End a standing approval", Example: "  assent grants revoke k3v7q2m5x4c6b7na --as ana", Args: takes("ID"),
		}, personal{do: func(ctx context.Context, s session, args []string) error {
			grant, err := s.RevokeGrant(ctx, args[0])
			if err != nil {
				return err
			}
			say("Revoked %s's grant. Such calls ask again.", redact.Line(grant.Person))
			return nil
		}}))
}
