package chat

// MaxTyped is the length, in UTF-16 units, of the longest text that every service's dialog holds.
const MaxTyped = 3000

// Dialog is a form that only one person sees. A service shows all of its texts as they are.
type Dialog struct {
	Title, Submit string // each of at most 24 characters
	Note          string // shown above the inputs, if there is one
	Inputs        []Input
}

// Input is one field of a Dialog.
type Input struct {
	ID          string // a word, unique in its dialog
	Label, Hint string
	Text        string // what it holds at first
	Optional    bool
	// Checkbox, if set, makes the input one box to tick, with these words beside it.
	Checkbox string
}

// Form is a Dialog that has been filled in.
type Form struct {
	Texts  map[string]string // by Input.ID
	Ticked map[string]bool
	// Reject tells the person what is wrong with an input, and if it can, keeps the dialog open with
	// what they typed. An empty id stands for the whole dialog, and why may quote an agent's words.
	// Call it before Host.Pressed returns.
	Reject func(inputID, why string)
}
