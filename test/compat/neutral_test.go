package compat

import (
	"fmt"
	"strconv"
	"strings"
)

// withNeutralIDs says what the contents of a format before 10 must read as now. Those held
// Telegram's numbers in place of accounts, places and message ids.
func withNeutralIDs(contents []string) (now []string) {
	values := map[string]string{}
	for _, line := range contents {
		name, value, _ := strings.Cut(line, " = ")
		values[name] = value
	}
	// text is a number as a string, which is empty for 0.
	text := func(prefix, number string) string {
		if number == "0" {
			return `""`
		}
		return `"` + prefix + number + `"`
	}
	for _, line := range contents {
		name, value, _ := strings.Cut(line, " = ")
		cut := strings.LastIndex(name, ".")
		owner, field := name[:max(cut, 0)], name[cut+1:]
		_, notNumber := strconv.ParseInt(value, 10, 64)
		switch {
		case notNumber != nil:
		case field == "TelegramID" && value == "0":
			continue
		case field == "TelegramID":
			line = owner + ".Accounts[0] = " + text("telegram:", value)
		case field == "Speaker" || field == "MovedTo":
			line = name + " = " + text("telegram:", value)
		case field == "MessageID" || field == "DocumentID" || field == "Thread":
			line = name + " = " + text("", value)
		case field == "ID" && values[owner+".Topic"] != "":
			continue
		case field == "Topic":
			place := values[owner+".ID"]
			if value != "0" {
				place += ":" + value
			}
			if !strings.HasSuffix(owner, ".Chat") {
				now = append(now, fmt.Sprintf("%s.Private = %t", owner, !strings.HasPrefix(place, "-")))
				owner += ".Place"
			}
			line = owner + " = " + text("telegram:", place)
		}
		now = append(now, line)
	}
	return now
}
