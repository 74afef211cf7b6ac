package directory

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// checkAccountIsFree refuses an account that is someone else's.
func checkAccountIsFree(dir *approval.Directory, name string, account approval.Account) error {
	holder, taken := dir.PersonByAccount(account)
	if taken && !strings.EqualFold(holder.Name, name) {
		return approval.Refuse(api.CodeInvalid, "that account is enrolled as %s, and one account is one person; "+
			"first take it from them, on the inbox's People page or with `assent people add %[1]s --no-%s`", holder.Name, account.Service)
	}
	return nil
}

// limits are what an administrator set on a person's private chat. They follow the person to
// their next account, on any service, since only an administrator may widen them.
type limits struct {
	Projects []string `json:"projects,omitempty"`
	Brief    bool     `json:"brief,omitempty"`
}

// notedLimits are those of a person's last private chat on each service.
type notedLimits struct {
	limits                   // of a note that names no service
	On     map[string]limits `json:"on,omitempty"`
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

// replaceAccounts releases the accounts that a person is about to lose, and adopts their new ones.
func replaceAccounts(tx *store.Tx, by approval.Actor, person approval.Person, accounts []approval.Account) error {
	if err := noteLimits(tx, person); err != nil {
		return err
	}
	for _, account := range slices.Concat(person.Accounts, accounts) {
		var err error
		switch {
		case !slices.Contains(accounts, account):
			err = releaseAccount(tx, by, person, account)
		case !slices.Contains(person.Accounts, account):
			err = adoptAccount(tx, person, account)
		}
		if err != nil {
			return fmt.Errorf("change the account %s: %w", account, err)
		}
	}
	return nil
}

// releaseAccount ends all that the person's account had by being theirs.
func releaseAccount(tx *store.Tx, by approval.Actor, person approval.Person, account approval.Account) error {
	private := account.Place()
	isBound := func(c approval.Chat) bool { return c.Whole() == private && c.Bound }
	if slices.ContainsFunc(tx.Directory().Chats, isBound) {
		if err := unbind(tx, by, private); err != nil {
			return err
		}
	}
	if err := endTurnsOf(tx, person, account.Service); err != nil {
		return err
	}
	if err := endSignInsFrom(tx, by, account); err != nil {
		return err
	}
	if err := tx.ForgetChatSessions(account); err != nil {
		return err
	}
	return tx.RefreshOpenCardsIn(private)
}

// noteLimits notes the limits of the person's private chats. Those of a service on which they have
// no account now stay as they are.
func noteLimits(tx *store.Tx, person approval.Person) error {
	noted := notedLimits{On: map[string]limits{}}
	if err := tx.ReadJSONNote(limitsNote(person), &noted); err != nil {
		return err
	}
	for _, account := range person.Accounts {
		chat := tx.Directory().Rebound(account.Place())
		noted.limits = limits{} // which that chat has taken over
		noted.On[account.Service] = limits{Projects: chat.Projects, Brief: chat.Brief}
	}
	return tx.SetJSONNote(limitsNote(person), noted)
}

// together adds up all of the limits.
func (n notedLimits) together() limits {
	all := n.narrow(approval.Chat{})
	for _, service := range slices.Sorted(maps.Keys(n.On)) {
		all = n.On[service].narrow(all)
	}
	return limits{Projects: all.Projects, Brief: all.Brief}
}

func endTurnsOf(tx *store.Tx, person approval.Person, service string) error {
	for _, token := range tx.Directory().Tokens {
		if !token.IsTurn() || token.Owner != person.Name || token.Chat.Service != service {
			continue
		}
		if err := tx.DeleteToken(token.ID); err != nil {
			return err
		}
	}
	return nil
}

// adoptAccount gives the private chat of the person's new account the limits that were noted for them.
// It does not bind that chat.
func adoptAccount(tx *store.Tx, person approval.Person, account approval.Account) error {
	// The account may have been enrolled before, and still have cards that say it no longer is.
	if err := tx.RefreshOpenCardsIn(account.Place()); err != nil {
		return err
	}
	var noted notedLimits
	if err := tx.ReadJSONNote(limitsNote(person), &noted); err != nil {
		return err
	}
	carried := noted.together()
	if len(carried.Projects) == 0 && !carried.Brief {
		return nil
	}
	for _, chat := range privateChats(tx.Directory(), account) {
		if err := tx.PutChat(carried.narrow(chat)); err != nil {
			return err
		}
	}
	return nil
}

// privateChats lists an account's private chat, stored or not, and its stored topics.
func privateChats(dir *approval.Directory, account approval.Account) []approval.Chat {
	ref := account.Place()
	whole, stored := dir.Chat(ref)
	if !stored {
		whole = dir.Rebound(ref)
		whole.Bound, whole.Private = false, true
	}
	chats := []approval.Chat{whole}
	for _, topic := range dir.Chats {
		if topic.Owner() == account && topic.Topic != "" {
			chats = append(chats, topic)
		}
	}
	return chats
}
