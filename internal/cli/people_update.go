package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/chat/services"
	"github.com/assent/assent/internal/redact"
)

// printUpdate shows what a person has now, what they have lost, and what changed with them.
func (a *app) printUpdate(update api.PersonUpdate) {
	after := *update.After
	before := after
	if update.Before == nil {
		say("%s is enrolled, as someone new: nobody had that name.", redact.Line(after.Name))
	} else {
		before = *update.Before
		say("%s is enrolled.", redact.Line(after.Name))
	}
	say("Role:         %s", nowAndBefore(string(before.Role), string(after.Role)))
	say("Projects:     %s", nowAndBefore(projectList(before.Projects), projectList(after.Projects)))
	say("Groups:       %s", nowAndLost(before.Groups, after.Groups))
	for _, kind := range services.All() {
		had, has := idOn(kind.Service, before.Accounts), idOn(kind.Service, after.Accounts)
		say("%-13s %s", kind.Title+":", nowAndLost(strings.Fields(had), strings.Fields(has)))
		for _, chat := range update.PrivateChats {
			if chat.Place == kind.Service+":"+has {
				printPrivateLimits(chat, after)
			}
		}
	}
	a.printSideEffects(update)
}

// printPrivateLimits says where a private chat shows less than its owner may see.
func printPrivateLimits(chat api.Chat, owner api.Person) {
	var limits []string
	switch {
	case chat.NoProjects:
		limits = append(limits, "gets no cards, since it is limited to "+projectList(chat.Projects)+"; `chats add` changes that")
	case !slices.Equal(chat.Projects, owner.Projects):
		limits = append(limits, "limited to "+projectList(chat.Projects))
	}
	if chat.Brief {
		limits = append(limits, "brief")
	}
	if len(limits) > 0 {
		say("Private chat: %s", redact.Line(strings.Join(limits, "; ")))
	}
}

func (a *app) printSideEffects(update api.PersonUpdate) {
	chatLine := func(chat api.Chat) string { return chatName(chat) + ", for " + projectsInWords(chat.Projects) }
	tokenLine := func(token api.Token) string {
		if token.Inbox {
			return "the sign-in " + token.ID + " of " + token.Person
		}
		return "the token " + token.ID + " of " + cmp.Or(token.Person, "the agent "+token.Agent)
	}
	codeLine := func(code api.RevokedCode) string { return "the " + code.Kind + " for " + code.Person }

	printUnder("These chats, which they bound, now cover less:", linesOf(update.NarrowedChats, chatLine))
	printUnder("These chats, which they bound, are no longer bound:", linesOf(update.UnboundChats, chatLine))
	printUnder("These chats, which they bound, stay bound. If they can still read one, remove them there, or unbind it:",
		linesOf(update.KeptChats, chatLine))
	printUnder("They made these for other people, and could have kept them, so these have ended too:",
		append(linesOf(update.RevokedTokens, tokenLine), linesOf(update.RevokedCodes, codeLine)...))
	printUnder("They made these for agents, and these still work. Replace any that they may have kept:", linesOf(update.KeptTokens, tokenLine))
	a.warnAll(update.Warnings)
}

func linesOf[T any](items []T, line func(T) string) []string {
	var lines []string
	for _, item := range items {
		lines = append(lines, line(item))
	}
	return lines
}

// printUnder prints nothing if there are no lines.
func printUnder(heading string, lines []string) {
	if len(lines) > 0 {
		say("%s\n    %s", heading, strings.Join(safe(lines...), "\n    "))
	}
}

func chatName(chat api.Chat) string {
	if chat.Title == "" {
		return chat.Place
	}
	return fmt.Sprintf("%s (%s)", chat.Place, chat.Title)
}

func projectsInWords(projects []string) string {
	return cmp.Or(strings.Join(projects, ", "), "all projects")
}

func nowAndBefore(before, after string) string {
	if before == after {
		return redact.Line(after)
	}
	return redact.Line(after + " (before: " + before + ")")
}

func nowAndLost(before, after []string) string {
	text := cmp.Or(strings.Join(after, ", "), "none")
	lost := slices.DeleteFunc(slices.Clone(before), func(item string) bool { return slices.Contains(after, item) })
	if len(lost) > 0 {
		text += " (no longer: " + strings.Join(lost, ", ") + ")"
	}
	return redact.Line(text)
}
