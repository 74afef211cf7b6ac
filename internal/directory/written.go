package directory

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// MaxNames is how many projects, or groups, one change may name.
const MaxNames = 1000

// parsePersonChange checks the accounts and services of a change as an admin wrote it.
func parsePersonChange(namings approval.Namings, written api.PersonChange) (PersonChange, error) {
	change := PersonChange{
		Role: written.Role, Projects: written.Projects, AllProjects: written.AllProjects, Unpair: written.Unpair,
		Groups: written.Groups, NoGroups: written.Groups != nil && len(written.Groups) == 0, MustExist: written.MustExist,
	}
	if err := checkLimit(written.Projects); err != nil {
		return change, err
	}
	if len(written.Groups) > MaxNames {
		return change, approval.Refuse(api.CodeInvalid, "that is more than %d groups; name fewer", MaxNames)
	}
	for _, service := range written.Unpair {
		if _, known := namings.Of(service); !known {
			return change, approval.Refuse(api.CodeInvalid, "unpair takes the names of chat services, such as %s", namings[0].Service)
		}
	}
	named := slices.Clone(written.Unpair)
	for _, text := range written.Accounts {
		account, err := namings.ParseAccount(text)
		if err != nil {
			return change, err
		}
		if slices.Contains(named, account.Service) {
			return change, approval.Refuse(api.CodeInvalid, "%s is named twice; a person has one account there, or none", account.Service)
		}
		named = append(named, account.Service)
		change.Accounts = append(change.Accounts, account)
	}
	return change, nil
}

// parseBinding checks a chat's id. Whether the chat is private follows from that id alone.
func parseBinding(namings approval.Namings, written api.ChatBinding) (approval.Chat, error) {
	place, err := namings.ParsePlace(written.Place)
	if err != nil {
		return approval.Chat{}, err
	}
	naming, _ := namings.Of(place.Service)
	chat := approval.Chat{Place: place, Private: naming.IsPrivate(place.ID), Projects: written.Projects, Brief: written.Brief}
	return chat, checkLimit(written.Projects)
}

// checkLimit refuses a list of projects that is given and empty: its writer may have meant none, and would get all.
func checkLimit(projects []string) error {
	switch {
	case projects != nil && len(projects) == 0:
		return approval.Refuse(api.CodeInvalid, "projects is an empty list, which could mean all or none; name at least one, or leave it out")
	case len(projects) > MaxNames:
		return approval.Refuse(api.CodeInvalid, "that is more than %d projects; name fewer, or leave the limit out", MaxNames)
	}
	return nil
}

// doubtsAbout warns of projects that were probably mistyped, since a name matches only exactly.
func doubtsAbout(tx *store.Tx, projects []string) ([]string, error) {
	inLimits := projectsInLimits(tx.Directory())
	var warnings []string
	for _, project := range projects {
		inRequests, err := tx.RecentSpellings(project)
		if err != nil {
			return nil, fmt.Errorf("look for a project's other spellings: %w", err)
		}
		inUse := slices.Concat(inRequests, inLimits)
		other := slices.IndexFunc(inUse, func(name string) bool {
			return name != project && strings.EqualFold(name, strings.TrimSpace(project))
		})
		switch {
		case other >= 0:
			warnings = append(warnings, fmt.Sprintf(
				"the project %q is not %q, which is in use: names match exactly, in letter case too", project, inUse[other]))
		case strings.Contains(project, ",") && !slices.Contains(inRequests, project):
			warnings = append(warnings, fmt.Sprintf("%q is taken as one project; for several, name each by itself", project))
		}
	}
	return warnings, nil
}

// projectsInLimits lists the projects to which some person, bound chat or token is limited.
func projectsInLimits(dir *approval.Directory) []string {
	var projects []string
	for _, person := range dir.People {
		projects = append(projects, person.Projects...)
	}
	for _, chat := range dir.Chats {
		if chat.Bound {
			projects = append(projects, chat.Projects...)
		}
	}
	for _, token := range dir.Tokens {
		projects = append(projects, token.Projects...)
	}
	slices.Sort(projects)
	return slices.Compact(projects)
}
