package store

import "github.com/assent/assent/internal/approval"

type receiver = approval.Receiver

var receivers = newTable("receivers",
	text("node", func(r *receiver) *string { return &r.Node }),
	text("name", func(r *receiver) *string { return &r.Name }),
	list("agents", func(r *receiver) *[]string { return &r.Agents }),
	list("projects", func(r *receiver) *[]string { return &r.Projects }),
)

// SetReceivers stores the receivers that a node was started with, and forgets those of the nodes that
// have gone. The callbacks that are owed already stay.
func (tx *Tx) SetReceivers(node string, own []approval.Receiver) error {
	if len(own) == 0 && len(tx.directory.Receivers) == 0 {
		return nil
	}
	if err := tx.changeDirectory(`DELETE FROM receivers WHERE node = ? OR node NOT IN (SELECT id FROM nodes)`, node); err != nil {
		return err
	}
	for _, r := range own {
		r.Node = node
		if err := tx.changeDirectory(receivers.insertTo, values(receivers.fields, &r)...); err != nil {
			return err
		}
	}
	return nil
}
