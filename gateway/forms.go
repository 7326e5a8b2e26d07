package gateway

import "chatbot/internal/ids"

// MaxFields is the most that every platform shows in one form.
const MaxFields = 5

// Form is a dialog for one person. All of its text is plain and may hold
// anything; the adapter escapes it, and shortens it where there is no room.
type Form struct {
	Title string
	// Action comes back in the [Submission].
	Action Action
	Fields []Field // from 1 to MaxFields
}

// Field is one input of a form.
type Field struct {
	Label, Hint string
	Required    bool
	// Choices, up to MaxChoices, are offered where the platform can. Where it
	// cannot, the person types a label. With none, the field takes text.
	Choices []Choice
	// Many allows several choices.
	Many bool
	// Default is the text to start with, or the values of the choices.
	Default []string
}

// Submission is a form that was filled in. A form that is closed raises no event.
type Submission struct {
	Origin
	Thread ids.Thread // of the button that opened the form
	Action Action
	// Values has an item for each field, in order: the values that were picked,
	// or the text that was typed, or nothing.
	Values [][]string
}
