package acp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

const maxFields = 100

// FieldType is the sort of value that a Field takes.
type FieldType string

// The types of field.
const (
	FieldText    FieldType = "text"
	FieldNumber  FieldType = "number"
	FieldInteger FieldType = "integer"
	FieldBoolean FieldType = "boolean"
	FieldOneOf   FieldType = "one-of"
	FieldManyOf  FieldType = "many-of"
)

// Field is one input of a form. It can be stored as JSON.
type Field struct {
	Name        string    `json:"name"`
	Title       string    `json:"title"` // Name, if the agent gave none
	Description string    `json:"description,omitempty"`
	Type        FieldType `json:"type"`
	Required    bool      `json:"required,omitempty"`
	Choices     []Choice  `json:"choices,omitempty"`
	// Default is written as a value for [Validate] is; a boolean as "true" or "false".
	Default []string `json:"default,omitempty"`
	// Min and Max bound a number's value, a text's characters, or how many of many-of are chosen. Both are inclusive.
	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
	// Format is "email", "uri", "date" or "date-time", and Pattern a regular expression, for text. Other formats,
	// and patterns that package regexp cannot read, are left for the agent to check.
	Format  string `json:"format,omitempty"`
	Pattern string `json:"pattern,omitempty"`
}

func (f Field) size() int {
	n := 4*overhead + len(f.Name) + len(f.Title) + len(f.Description) + len(f.Format) + len(f.Pattern)
	for _, c := range f.Choices {
		n += overhead + len(c.Value) + len(c.Name) + len(c.Description)
	}
	for _, d := range f.Default {
		n += overhead + len(d)
	}
	return n
}

// parseFields reads the properties of a form's schema one by one, because a map would lose their order. An
// optional field that cannot be shown is left out.
func parseFields(properties json.RawMessage, required []string) ([]Field, error) {
	if !present(properties) {
		return nil, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(properties))
	if start, _ := decoder.Token(); start != json.Delim('{') {
		return nil, errors.New("the form's properties are not an object")
	}
	var fields []Field
	for decoder.More() {
		key, _ := decoder.Token() // the frame is known to be JSON
		name, _ := key.(string)
		var p property
		err := decoder.Decode(&p)
		f := p.field(name)
		f.Required = slices.Contains(required, name)
		switch usable := err == nil && f.Type != ""; {
		case !usable && f.Required:
			return nil, fmt.Errorf("the required field %q is of no known type", excerpt([]byte(name)))
		case len(fields) == maxFields:
			return nil, fmt.Errorf("the form has more than %d fields", maxFields)
		case usable:
			fields = append(fields, f)
		}
	}
	return fields, nil
}

// property has the keywords of all types of field.
type property struct {
	Type, Title, Description, Format, Pattern string

	Minimum, MinLength, MinItems *float64
	Maximum, MaxLength, MaxItems *float64
	Default                      json.RawMessage
	enumeration
	Items enumeration
}

type enumeration struct {
	Enum         []string
	OneOf, AnyOf []struct{ Const, Title, Description string }
}

func (e enumeration) choices() (choices []Choice) {
	for _, o := range slices.Concat(e.OneOf, e.AnyOf) {
		choices = append(choices, Choice{Value: o.Const, Name: cmp.Or(o.Title, o.Const), Description: o.Description})
	}
	if choices == nil {
		for _, value := range e.Enum {
			choices = append(choices, Choice{Value: value, Name: value})
		}
	}
	return choices
}

// field leaves Type empty if the property is of no known type.
func (p property) field(name string) Field {
	f := Field{Name: name, Title: cmp.Or(p.Title, name), Description: p.Description, Default: plainStrings(p.Default)}
	switch one, many := p.choices(), p.Items.choices(); {
	case p.Type == "string" && one != nil:
		f.Type, f.Choices = FieldOneOf, one
	case p.Type == "string":
		f.Type, f.Min, f.Max, f.Format, f.Pattern = FieldText, p.MinLength, p.MaxLength, p.Format, p.Pattern
	case p.Type == "number", p.Type == "integer", p.Type == "boolean":
		f.Type, f.Min, f.Max = FieldType(p.Type), p.Minimum, p.Maximum
	case p.Type == "array" && many != nil:
		f.Type, f.Choices, f.Min, f.Max = FieldManyOf, many, p.MinItems, p.MaxItems
	}
	return f
}

// plainStrings writes a JSON string, list of strings, number or boolean as a person would.
func plainStrings(value json.RawMessage) []string {
	var one string
	var many []string
	switch {
	case !present(value):
		return nil
	case json.Unmarshal(value, &one) == nil:
		return []string{one}
	case json.Unmarshal(value, &many) == nil:
		return many
	default:
		return []string{string(value)}
	}
}
