package card

import (
	"strconv"
	"strings"

	"github.com/assent/assent/api"
)

// Style is a button's colour. The zero value is the app's own.
type Style string

// The styles.
const (
	Success Style = "success"
	Danger  Style = "danger"
)

// Button is one choice under a card. A tap sends Data back.
type Button struct {
	Label, Data string
	Style       Style
}

// Action is what a button asks for.
type Action int

// The actions. The last three need words, which a chat must then ask for.
const (
	Decide     Action = iota // cast Tap.Decision
	Choose                   // pick or tick the choice at Tap.Number
	SendTicked               // answer with the choices that are ticked
	TypeAnswer
	EditCall
	ChangePlan // deny with a comment
)

// Tap is what a button's data says. Anyone can forge that: it names a choice, and proves nothing.
type Tap struct {
	RequestID string
	Kind      api.Kind // of request that has such a button
	Action    Action
	Decision  api.Decision // for Decide
	// Number is the index of a choice, or else the revision of the call that is approved or edited.
	Number int
}

// A button's data is a prefix, a number and a colon if the prefix takes one, and a request's id.
// Each starts with "appr:" or "act:", which is how a relaying application knows the gate's taps.
const (
	oncePrefix          = "appr:o:"
	sessionPrefix       = "appr:s:"
	alwaysPrefix        = "appr:a:"
	denyPrefix          = "appr:d:"
	approveEditedPrefix = "appr:r:"
	editCallPrefix      = "appr:e:"
	changePlanPrefix    = "appr:c:"
	confirmPrefix       = "act:confirm:"
	cancelPrefix        = "act:cancel:"
	confirmEditedPrefix = "act:r:"
	editProposalPrefix  = "act:e:"
	choosePrefix        = "appr:pick:"
	sendTickedPrefix    = "appr:done:"
	typeAnswerPrefix    = "appr:type:"
	skipPrefix          = "appr:skip:"

	maxButtonID = 56
)

var plainTaps = map[string]Tap{
	oncePrefix:       {Kind: api.KindParked, Decision: api.ApproveOnce},
	sessionPrefix:    {Kind: api.KindParked, Decision: api.ApproveSession},
	alwaysPrefix:     {Kind: api.KindParked, Decision: api.ApproveAlways},
	denyPrefix:       {Kind: api.KindParked, Decision: api.Deny},
	changePlanPrefix: {Kind: api.KindParked, Action: ChangePlan},
	confirmPrefix:    {Kind: api.KindStaged, Decision: api.ApproveOnce},
	cancelPrefix:     {Kind: api.KindStaged, Decision: api.Deny},
	sendTickedPrefix: {Kind: api.KindQuestion, Action: SendTicked},
	typeAnswerPrefix: {Kind: api.KindQuestion, Action: TypeAnswer},
	skipPrefix:       {Kind: api.KindQuestion, Decision: api.Deny},
}

var numberedTaps = map[string]Tap{
	approveEditedPrefix: {Kind: api.KindParked, Decision: api.ApproveOnce},
	editCallPrefix:      {Kind: api.KindParked, Action: EditCall},
	confirmEditedPrefix: {Kind: api.KindStaged, Decision: api.ApproveOnce},
	editProposalPrefix:  {Kind: api.KindStaged, Action: EditCall},
	choosePrefix:        {Kind: api.KindQuestion, Action: Choose},
}

func numbered(prefix string, number int, id string) string {
	return prefix + strconv.Itoa(number) + ":" + id
}

// ParseButton reads a button's data.
func ParseButton(data string) (tap Tap, ok bool) {
	start, id := splitAfterLastColon(data)
	tap, ok = plainTaps[start]
	if !ok {
		prefix, digits := splitAfterLastColon(strings.TrimSuffix(start, ":"))
		number, err := strconv.ParseUint(digits, 10, 16)
		tap, ok = numberedTaps[prefix]
		tap.Number, ok = int(number), ok && err == nil
	}
	if !ok || len(id) > maxButtonID || !isWord(id) {
		return Tap{}, false
	}
	tap.RequestID = id
	return tap, true
}

func splitAfterLastColon(s string) (start, rest string) {
	split := strings.LastIndexByte(s, ':') + 1
	return s[:split], s[split:]
}

// Revision is that of the call which the button is for.
func (t Tap) Revision() int {
	if t.Action == Choose {
		return 0
	}
	return t.Number
}

// Offer is what the buttons on a message say of it.
type Offer struct {
	RequestID string // empty if it is no open card
	// Whole says that one of them does more than deny, as only those of a card that shows everything do.
	Whole    bool
	Revision int
}

// ReadButtons reads the data of the buttons that are really on a message.
func ReadButtons(data []string) Offer {
	var offer Offer
	for _, button := range data {
		tap, ok := ParseButton(button)
		if ok {
			offer.RequestID = tap.RequestID
			offer.Whole = offer.Whole || tap.Decision != api.Deny
			offer.Revision = max(offer.Revision, tap.Revision())
		}
	}
	return offer
}

// isWord reports whether s is one or more of A-Z, a-z, 0-9, _ and -.
func isWord(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '_' && c != '-'
	})
}
