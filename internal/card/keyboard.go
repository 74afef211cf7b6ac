package card

import (
	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// keyboard is the buttons of a pending card. One that does not show the whole request can only deny it.
func keyboard(r *approval.Request, wire api.Request, whole bool) [][]Button {
	switch r.Kind {
	case api.KindParked:
		return callButtons(wire, whole)
	case api.KindStaged:
		return proposalButtons(wire, whole)
	case api.KindQuestion:
		return questionButtons(r, whole)
	}
	return nil
}

const editLabel = "✏️ Edit"

// callButtons gives each standing approval a row of its own, since a phone would cut its label off in a shared one.
func callButtons(r api.Request, whole bool) [][]Button {
	deny := Button{Label: "❌ Deny", Data: denyPrefix + r.ID, Style: Danger}
	once := Button{Label: "✅ Approve once", Data: oncePrefix + r.ID, Style: Success}
	if !whole {
		return [][]Button{{deny}}
	}
	if r.IsPlan() {
		once.Label = "✅ Approve"
		return [][]Button{{once, {Label: "✏️ Change it", Data: changePlanPrefix + r.ID}}, {deny}}
	}
	if r.Revision > 0 {
		once.Data = numbered(approveEditedPrefix, r.Revision, r.ID)
	}
	rows := [][]Button{{once, deny}}
	if r.ForSession != "" {
		rows = append(rows, []Button{{Label: "⏱ For this session", Data: sessionPrefix + r.ID}})
	}
	if r.Always != "" {
		rows = append(rows, []Button{{Label: "♻ Always " + r.Always, Data: alwaysPrefix + r.ID}})
	}
	if len(EditableFields(r)) > 0 {
		rows = append(rows, []Button{{Label: editLabel, Data: numbered(editCallPrefix, r.Revision, r.ID)}})
	}
	return rows
}

func proposalButtons(r api.Request, whole bool) [][]Button {
	cancel := Button{Label: "❌ Cancel", Data: cancelPrefix + r.ID, Style: Danger}
	confirm := Button{Label: "✅ Confirm", Data: confirmPrefix + r.ID, Style: Success}
	if !whole {
		return [][]Button{{cancel}}
	}
	if r.Revision > 0 {
		confirm.Data = numbered(confirmEditedPrefix, r.Revision, r.ID)
	}
	rows := [][]Button{{confirm, cancel}}
	if len(EditableFields(r)) > 0 {
		rows = append(rows, []Button{{Label: editLabel, Data: numbered(editProposalPrefix, r.Revision, r.ID)}})
	}
	return rows
}
