package directory_test

import (
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

const limitedID int64 = 555

func speaking(account int64, in approval.Place) directory.Caller {
	return directory.Caller{Account: telegram.Account(account), Chat: in}
}

// covered lists which of three projects, and of no project ("none"), a chat is shown.
func covered(w *gatetest.World, chat approval.Place) string {
	binding := check.Must(w.Store.Directory(w.TB.Context())).Binding(chat)
	var shown []string
	for _, project := range []string{"finance", "shop", "support"} {
		if binding.Covers(project) {
			shown = append(shown, project)
		}
	}
	if binding.Covers("") {
		shown = append(shown, "none")
	}
	return strings.Join(shown, " ")
}

func bindAs(w *gatetest.World, account int64, chat approval.Place) api.Code {
	_, err := w.Keeper.Bind(w.TB.Context(), speaking(account, chat), "")
	return approval.CodeOf(err)
}

const everything = "finance shop support none"

func TestAGroupNarrowsWithItsBinderAndAPrivateChatFollowsItsOwner(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *gatetest.World) {
		group, topic, own := telegram.Place(-1, 0), telegram.Place(-1, 7), telegram.Place(limitedID, 0)
		w.EnrolAs("Sam", limitedID, api.RoleApprover, "shop", "support")
		check.Equal(t, bindAs(w, limitedID, group), "")
		check.Equal(t, bindAs(w, gatetest.AnaID, topic), "") // which shares the group's limit
		for _, step := range []struct {
			change     directory.PersonChange
			group, own string
		}{
			{directory.PersonChange{Groups: []string{"leads"}}, "shop support", "shop support"},
			{directory.PersonChange{Projects: []string{"finance", "support"}}, "support", "finance support"},
			{directory.PersonChange{AllProjects: true}, "support", everything},
			{directory.PersonChange{Projects: []string{"finance"}}, "", "finance"},
		} {
			w.Change("Sam", step.change)
			check.DeepEqual(t, []string{covered(w, group), covered(w, topic), covered(w, own)}, []string{step.group, step.group, step.own})
		}
		check.Equal(t, bindAs(w, limitedID, group), api.CodeForbidden) // its readers were never given finance
	})
}

func TestAChatOfSomeoneWithNoLimitNarrowsOnceTheyHaveOne(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *gatetest.World) {
		bens, taken := telegram.Place(-1, 0), telegram.Place(-2, 0)
		check.Equal(t, bindAs(w, gatetest.BenID, bens), "")
		check.Equal(t, bindAs(w, gatetest.BenID, taken), "")
		w.Bind(-2) // an administrator's own choice
		w.Change("Ben", directory.PersonChange{Projects: []string{"shop"}})
		check.Equal(t, covered(w, bens), "shop")
		check.Equal(t, covered(w, taken), everything)
	})
}

func TestARemovalUnbindsOnlyALimitedPersonsGroups(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *gatetest.World) {
		sams, bens := telegram.Place(-1, 0), telegram.Place(-2, 0)
		w.EnrolAs("Sam", limitedID, api.RoleApprover, "support")
		check.Equal(t, bindAs(w, limitedID, sams), "")
		check.Equal(t, bindAs(w, gatetest.BenID, bens), "")
		w.Must(w.Keeper.RemovePerson(t.Context(), directory.Operator(), "Sam"))
		w.Must(w.Keeper.RemovePerson(t.Context(), directory.Operator(), "Ben"))
		w.EnrolAs("Ben", 0, api.RoleApprover, "shop") // someone else
		check.Equal(t, covered(w, sams), "")
		check.Equal(t, covered(w, bens), everything)
	})
}

func TestNobodyChangesAChatBeyondTheirProjectsOrRole(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *gatetest.World) {
		const auditorID = 666
		w.EnrolAs("Sam", limitedID, api.RoleApprover, "support")
		w.EnrolAs("Ida", auditorID, api.RoleAuditor)
		wide, topic, fresh := w.Bind(-1), telegram.Place(-1, 7), telegram.Place(-2, 0)
		for _, account := range []int64{limitedID, auditorID} {
			check.Equal(t, bindAs(w, account, topic), api.CodeForbidden)
			for _, chat := range []approval.Place{wide, topic} {
				check.Equal(t, approval.CodeOf(w.Keeper.Unbind(t.Context(), speaking(account, chat))), api.CodeForbidden)
				check.Equal(t, covered(w, chat), everything)
			}
		}
		told := check.Must(w.Keeper.Bind(t.Context(), speaking(limitedID, w.Bind(-3, "finance", "support")), ""))
		check.DeepEqual(t, told.Projects, []string{"support"})

		check.Equal(t, bindAs(w, auditorID, fresh), api.CodeForbidden)
		check.Must(w.Keeper.Pair(t.Context(), speaking(auditorID, fresh), pairingCode(w, "Ida"), ""))
		check.Equal(t, covered(w, fresh), "")
		check.Must(w.Keeper.Pair(t.Context(), speaking(limitedID, fresh), pairingCode(w, "Sam"), ""))
		check.Equal(t, covered(w, fresh), "support")
	})
}

func TestBindingAGroupGivesNoHoldOverATopicThatCoversMore(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *gatetest.World) {
		group, topic := telegram.Place(-1, 0), telegram.Place(-1, 7)
		w.EnrolAs("Sam", limitedID, api.RoleApprover, "support")
		check.Equal(t, bindAs(w, gatetest.AnaID, topic), "")
		check.Equal(t, bindAs(w, limitedID, group), "")

		w.Change("Sam", directory.PersonChange{Groups: []string{"leads"}})
		check.DeepEqual(t, []string{covered(w, group), covered(w, topic)}, []string{"support", everything})
		w.Must(w.Keeper.RemovePerson(t.Context(), directory.Operator(), "Sam"))
		check.DeepEqual(t, []string{covered(w, group), covered(w, topic)}, []string{"", everything})
	})
}

func TestAnAdminsLimitsOnAGroupHoldATopicThatALimitedPersonBound(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *gatetest.World) {
		group, topic := telegram.Place(-1, 0), telegram.Place(-1, 7)
		w.EnrolAs("Sam", limitedID, api.RoleApprover, "shop", "support")
		check.Equal(t, bindAs(w, limitedID, topic), "")
		w.Bind(-1)
		check.Equal(t, covered(w, topic), "shop support")

		limited := approval.Chat{Place: group, Projects: []string{"finance", "shop"}, Brief: true}
		check.Must(w.Keeper.AddChat(t.Context(), directory.Operator(), limited))
		check.Equal(t, covered(w, topic), "shop")
		check.Equal(t, w.Store.LastDirectory().Binding(topic).Brief, true)

		w.Bind(-1, "finance")
		check.Equal(t, covered(w, topic), "")
		check.Equal(t, bindAs(w, limitedID, topic), api.CodeForbidden)
	})
}
