package directory_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/services"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func administer(w *gatetest.World, caller directory.Caller) directory.Administration {
	return w.Keeper.Administer(caller, services.Namings())
}

// stepDown is each way in which someone stops being an admin.
var stepDown = map[string]func(*testing.T, directory.Administration, string) (api.PersonUpdate, error){
	"removed": func(t *testing.T, by directory.Administration, name string) (api.PersonUpdate, error) {
		return by.RemovePerson(t.Context(), name)
	},
	"demoted": func(t *testing.T, by directory.Administration, name string) (api.PersonUpdate, error) {
		return by.SetPerson(t.Context(), name, api.PersonChange{Role: api.RoleApprover})
	},
}

func loginCode(t *testing.T, by directory.Administration, name string) string {
	return strings.TrimPrefix(check.Must(by.StartLogin(t.Context(), name, "")).Path, directory.LoginPath(""))
}

func TestWhatAnAdminMadeForOthersEndsWhenTheyStepDown(t *testing.T) {
	for way, end := range stepDown {
		t.Run(way, func(t *testing.T) {
			gatetest.Each(t, gate.Config{}, func(t *testing.T, w *gatetest.World) {
				ctx := t.Context()
				w.Change("Ana", directory.PersonChange{Role: api.RoleAdmin})
				ana, zed := administer(w, w.Ana.Who()), administer(w, w.EnrolAs("Zed", 0, api.RoleAdmin).Who())
				works := func(token api.NewToken) bool {
					_, err := w.Keeper.Authenticate(ctx, token.Secret)
					return err == nil
				}
				forAna := check.Must(zed.CreateToken(ctx, api.TokenSpec{Person: "Ana"}))
				forHimself := check.Must(zed.CreateToken(ctx, api.TokenSpec{Person: "zed"}))
				forAgent := check.Must(zed.CreateToken(ctx, api.TokenSpec{Agent: "ci"}))
				byAna := check.Must(ana.CreateToken(ctx, api.TokenSpec{Person: "Ben"}))
				session := check.Must(w.Keeper.SignIn(ctx, loginCode(t, zed, "Ana")))
				link := loginCode(t, zed, "Ana")
				code := check.Must(zed.StartPairing(ctx, "ana", api.PairingTerms{})).Code
				loginCode(t, zed, "Ben")
				newerLink := loginCode(t, ana, "Ben")
				anasCode := check.Must(ana.StartPairing(ctx, "Cy", api.PairingTerms{})).Code

				update := check.Must(end(t, ana, "Zed"))

				check.DeepEqual(t, []bool{works(forAna), works(forHimself), works(forAgent), works(byAna)}, []bool{false, way == "demoted", true, true})
				_, signedIn, err := w.Keeper.Session(ctx, session)
				w.Must(err)
				check.Equal(t, signedIn, false)
				_, err = w.Keeper.SignIn(ctx, link)
				check.Equal(t, approval.CodeOf(err), api.CodeForbidden)
				check.Equal(t, pair(w, 444, code), string(approval.CodeBadPairing))
				check.Equal(t, check.Must(w.Keeper.LoginName(ctx, newerLink)), "Ben")
				check.Equal(t, pair(w, 444, anasCode), "Cy")

				check.Equal(t, len(update.RevokedTokens), 2)
				check.DeepEqual(t, update.KeptTokens, []api.Token{forAgent.Token})
				check.DeepEqual(t, update.RevokedCodes, []api.RevokedCode{{Kind: "pairing code", Person: "Ana"}, {Kind: "sign-in link", Person: "Ana"}})
				var recorded []string
				for _, entry := range w.Entries("") {
					if strings.HasSuffix(entry.Event, "_revoked") {
						recorded = append(recorded, entry.Person+": "+entry.Detail)
					}
				}
				check.Contains(t, strings.Join(recorded, "\n"),
					"Ana: token "+forAna.ID, "Ana: pairing code for Ana, made by Zed", "Ana: sign-in link for Ana, made by Zed")
			})
		})
	}
}

func TestAHandoverCannotLockEveryAdminOut(t *testing.T) {
	for way, end := range stepDown {
		t.Run(way, func(t *testing.T) {
			w := gatetest.New(t, storetest.SQLite(t), gate.Config{})
			first := administer(w, w.EnrolAs("Zed", 0, api.RoleAdmin).Who())
			check.Must(first.SetPerson(t.Context(), "Yan", api.PersonChange{Role: api.RoleAdmin}))
			_, err := end(t, first, "Zed") // Yan has nothing to sign in with yet
			check.Equal(t, approval.CodeOf(err), api.CodeForbidden)
			handed := check.Must(first.CreateToken(t.Context(), api.TokenSpec{Person: "Yan"}))
			heir := administer(w, directory.Caller{TokenID: handed.ID})
			for _, by := range []directory.Administration{first, heir} {
				_, err := end(t, by, "Zed")
				check.Equal(t, approval.CodeOf(err), api.CodeForbidden)
				check.Contains(t, err.Error(), "tokens create --person Yan")
			}
			own := check.Must(heir.CreateToken(t.Context(), api.TokenSpec{Person: "Yan"}))
			check.Equal(t, check.Must(end(t, heir, "Zed")).RevokedTokens[0].ID, handed.ID)
			check.Must(w.Keeper.Authenticate(t.Context(), own.Secret))
		})
	}
}

func TestTwoAdminsOnTwoNodesCannotBothStepDown(t *testing.T) {
	w := gatetest.New(t, storetest.Postgres(t), gate.Config{})
	nodes, names := []*gatetest.World{w, w.AnotherNode()}, []string{"Yan", "Zed"}
	for _, end := range stepDown {
		for round := range 6 {
			callers := []directory.Caller{w.EnrolAs("Yan", 0, api.RoleAdmin).Who(), w.EnrolAs("Zed", 0, api.RoleAdmin).Who()}
			for _, node := range nodes { // so that each has seen two admins
				check.Equal(t, len(check.Must(node.Store.Directory(t.Context())).Admins()), 2)
			}
			var both sync.WaitGroup
			errs := make([]error, 2)
			for i, node := range nodes {
				target := names[(i+round)%2] // themselves in one round, and each other in the next
				both.Go(func() { _, errs[i] = end(t, administer(node, callers[i]), target) })
			}
			both.Wait()
			refusals := slices.DeleteFunc(errs, func(err error) bool { return approval.CodeOf(err) == "" })
			check.Equal(t, len(refusals), 1)
			check.Equal(t, len(check.Must(w.Store.Directory(t.Context())).Admins()), 1)
		}
	}
}

func TestAnUpdateSaysWhatChangedWithThePerson(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *gatetest.World) {
		ctx, operator := t.Context(), administer(w, directory.Operator())
		w.Bind(-2, "blog")
		w.Must(w.Keeper.RemoveChat(ctx, directory.Operator(), telegram.Place(-2, 0)))
		w.Bind(gatetest.BenID, "blog")
		agent := w.Token(approval.Token{Agent: "writer", Owner: "Ben", Projects: []string{"blog"}})
		for account, chats := range map[int64][]int64{gatetest.BenID: {-1, -2}, gatetest.AnaID: {-3}} {
			for _, id := range chats {
				check.Must(w.Keeper.Bind(ctx, directory.Caller{Account: telegram.Account(account), Chat: telegram.Place(id, 0)}, ""))
			}
		}

		update := check.Must(operator.SetPerson(ctx, "ben", api.PersonChange{Projects: []string{"shop"}}))
		check.DeepEqual(t, update.NarrowedChats, []api.Chat{{Place: "telegram:-1", Projects: []string{"shop"}, BoundBy: "Ben"}})
		check.DeepEqual(t, update.UnboundChats, []api.Chat{{Place: "telegram:-2", Projects: []string{"blog"}, BoundBy: "Ben"}})
		check.DeepEqual(t, update.PrivateChats,
			[]api.Chat{{Place: "telegram:222", Title: "Ben", Projects: []string{"blog"}, NoProjects: true, Private: true}})
		check.Contains(t, strings.Join(update.Warnings, "\n"), agent.ID+" of the agent writer no longer works")
		stranded := check.Must(operator.RevokeToken(ctx, agent.ID))
		check.DeepEqual(t, []any{stranded.Projects, stranded.NoProjects}, []any{[]string{"blog"}, true})

		update = check.Must(operator.RemovePerson(ctx, "ana"))
		check.DeepEqual(t, update.KeptChats, []api.Chat{{Place: "telegram:-3", Projects: []string{}}})
	})
}

func TestAProjectThatLooksMistypedIsWarnedOf(t *testing.T) {
	gatetest.Each(t, gate.Config{Queue: true}, func(t *testing.T, w *gatetest.World) {
		ctx, operator := t.Context(), administer(w, directory.Operator())
		w.Submit(w.Agent, api.Submission{Tool: "pay", Args: []byte("{}"), Project: "finance"})
		w.Bind(-1, "shop")
		for _, c := range []struct{ project, warning string }{
			{"Finance", `"Finance" is not "finance"`}, {"finance", ""}, {"SHOP", `"SHOP" is not "shop"`}, {"shop ", `"shop " is not "shop"`},
			{"shop,blog", "taken as one project"}, {"blog", ""},
		} {
			warnings := check.Must(operator.SetPerson(ctx, "Ben", api.PersonChange{Projects: []string{c.project}})).Warnings
			check.Equal(t, len(warnings) > 0, c.warning != "")
			check.Contains(t, strings.Join(warnings, ""), c.warning)
		}
		check.Equal(t, len(check.Must(operator.AddChat(ctx, api.ChatBinding{Place: "telegram:-2", Projects: []string{"Blog"}})).Warnings), 1)
		check.Equal(t, len(check.Must(operator.CreateToken(ctx, api.TokenSpec{Agent: "a", Projects: []string{"Shop"}})).Warnings), 1)
	})
}
