package directory

import (
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// checkAccount refuses an id that is not one person's own.
func checkAccount(dir *approval.Directory, name string, id int64) error {
	if id != 0 && !approval.OwnAccount(id) {
		return approval.Refuse(api.CodeInvalid, "%d is not one Telegram user's own id, but a group's, or one shared by all who post "+
			"as a group; bind a group with `assent chats add`, and enrol a person with `assent pair NAME`", id)
	}
	holder, taken := dir.PersonByTelegram(id)
	if taken && !strings.EqualFold(holder.Name, name) {
		return approval.Refuse(api.CodeInvalid, "that Telegram account is enrolled as %s, and one account is one person; "+
			"first run `assent people add %[1]s --no-telegram`", holder.Name)
	}
	return nil
}

// limits are what an administrator set on a person's private chat. They follow the person to
// their next account, since only an administrator may widen them.
type limits struct {
	Projects []string `json:"projects,omitempty"`
	Brief    bool     `json:"brief,omitempty"`
}

// limitsNote names the note that holds a person's limits from one account to the next.
func limitsNote(person approval.Person) string { return "limits of " + person.Name }

// narrow returns the chat with these limits added to its own. If the two share no project, the
// person's hold, because a chat with no projects would see them all.
func (l limits) narrow(chat approval.Chat) approval.Chat {
	chat.Brief = chat.Brief || l.Brief
	if len(l.Projects) == 0 {
		return chat
	}
	var shared []string
	for _, project := range l.Projects {
		if slices.Contains(chat.Projects, project) {
			shared = append(shared, project)
		}
	}
	chat.Projects = shared
	if len(shared) == 0 {
		chat.Projects = l.Projects
	}
	return chat
}

// releaseAccount ends all that the person's Telegram account had by being theirs, and notes its limits.
func releaseAccount(tx *store.Tx, by approval.Actor, person approval.Person) error {
	if person.TelegramID == 0 {
		return nil
	}
	private := approval.ChatRef{ID: person.TelegramID}
	chat := tx.Directory().Rebound(private)
	if err := tx.SetJSONNote(limitsNote(person), limits{Projects: chat.Projects, Brief: chat.Brief}); err != nil {
		return err
	}
	isBound := func(c approval.Chat) bool { return c.ID == private.ID && c.Bound }
	if slices.ContainsFunc(tx.Directory().Chats, isBound) {
		if err := unbind(tx, by, private); err != nil {
			return err
		}
	}
	if err := endTurnsOf(tx, person); err != nil {
		return err
	}
	if err := tx.ForgetChatSessions(person.TelegramID); err != nil {
		return err
	}
	return tx.RefreshOpenCardsIn(private.ID)
}

func endTurnsOf(tx *store.Tx, person approval.Person) error {
	for _, token := range tx.Directory().Tokens {
		if !token.IsTurn() || token.Owner != person.Name {
			continue
		}
		if err := tx.DeleteToken(token.ID); err != nil {
			return err
		}
	}
	return nil
}

// adoptAccount gives the private chat of the person's new account the limits of their last one.
// It does not bind that chat.
func adoptAccount(tx *store.Tx, person approval.Person) error {
	if person.TelegramID == 0 {
		return nil
	}
	// The account may have been enrolled before, and still have cards that say it no longer is.
	if err := tx.RefreshOpenCardsIn(person.TelegramID); err != nil {
		return err
	}
	var carried limits
	if err := tx.ReadJSONNote(limitsNote(person), &carried); err != nil {
		return err
	}
	if len(carried.Projects) == 0 && !carried.Brief {
		return nil
	}
	for _, chat := range privateChats(tx.Directory(), person.TelegramID) {
		if err := tx.PutChat(carried.narrow(chat)); err != nil {
			return err
		}
	}
	return nil
}

// privateChats lists an account's private chat, stored or not, and its stored topics.
func privateChats(dir *approval.Directory, account int64) []approval.Chat {
	ref := approval.ChatRef{ID: account}
	whole, stored := dir.Chat(ref)
	if !stored {
		whole = dir.Rebound(ref)
		whole.Bound = false
	}
	chats := []approval.Chat{whole}
	for _, topic := range dir.Chats {
		if topic.ID == account && topic.Topic != 0 {
			chats = append(chats, topic)
		}
	}
	return chats
}
