package acp

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// FormError lists what is wrong with a form's values, in the order of its fields.
type FormError []FieldProblem

// FieldProblem is what is wrong with one value. Text is a sentence for the person who gave it, such as "Enter a
// whole number.", and never repeats the value.
type FieldProblem struct{ Name, Title, Text string }

// Error gives a line for each problem.
func (e FormError) Error() string {
	lines := make([]string, len(e))
	for i, p := range e {
		lines[i] = p.Title + ": " + p.Text
	}
	return strings.Join(lines, "\n")
}

// Validate checks values, by field name, as a person typed or picked them. Its error is a [FormError].
//
// A field that values lacks takes its default, and one that is blank stays empty. A boolean is yes, no, true or
// false. A choice is given by its value or its name. Only many-of takes several strings, or one with commas.
func Validate(fields []Field, values map[string][]string) error {
	_, err := parseForm(fields, values)
	return err
}

// parseForm gives the values their JSON types.
func parseForm(fields []Field, values map[string][]string) (map[string]any, error) {
	content := map[string]any{}
	var problems FormError
	for _, f := range fields {
		typed, given := values[f.Name]
		if !given {
			typed = f.Default
		}
		typed = slices.DeleteFunc(slices.Clone(typed), func(s string) bool { return strings.TrimSpace(s) == "" })
		if len(typed) == 0 && !f.Required {
			continue
		}
		value, err := f.parse(typed)
		if err != nil {
			advice := err.Error()
			problems = append(problems, FieldProblem{f.Name, f.Title, strings.ToUpper(advice[:1]) + advice[1:] + "."})
		}
		content[f.Name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.ContainsFunc(fields, func(f Field) bool { return f.Name == name }) {
			problems = append(problems, FieldProblem{name, name, "The form has no such field."})
		}
	}
	if problems != nil {
		return nil, problems
	}
	return content, nil
}

func (f Field) parse(typed []string) (any, error) {
	switch {
	case f.Type == FieldManyOf && (len(typed) > 0 || f.Min != nil):
		return f.parseMany(typed)
	case len(typed) == 0:
		return nil, errors.New("this needs an answer")
	case len(typed) > 1:
		return nil, errors.New("give only one answer")
	}
	switch trimmed := strings.TrimSpace(typed[0]); f.Type {
	case FieldNumber:
		n, err := strconv.ParseFloat(trimmed, 64)
		if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
			return nil, errors.New("enter a number, such as 2.5")
		}
		return n, f.within(n, "enter a number that is %s")
	case FieldInteger:
		n, err := strconv.ParseInt(trimmed, 10, 64)
		if err != nil {
			return nil, errors.New("enter a whole number")
		}
		return n, f.within(float64(n), "enter a whole number that is %s")
	case FieldBoolean:
		return parseBoolean(trimmed)
	case FieldOneOf:
		return f.choose(typed[0])
	default:
		return f.parseText(typed[0])
	}
}

// within returns advice, with the bounds for its %s, if n is outside them.
func (f Field) within(n float64, advice string) error {
	decimal := func(bound *float64) string { return strconv.FormatFloat(*bound, 'f', -1, 64) }
	switch {
	case (f.Min == nil || n >= *f.Min) && (f.Max == nil || n <= *f.Max):
		return nil
	case f.Max == nil:
		return fmt.Errorf(advice, "at least "+decimal(f.Min))
	case f.Min == nil:
		return fmt.Errorf(advice, "at most "+decimal(f.Max))
	case *f.Min == *f.Max:
		return fmt.Errorf(advice, "exactly "+decimal(f.Min))
	default:
		return fmt.Errorf(advice, "between "+decimal(f.Min)+" and "+decimal(f.Max))
	}
}

func parseBoolean(typed string) (bool, error) {
	switch strings.ToLower(typed) {
	case "yes", "y", "true":
		return true, nil
	case "no", "n", "false":
		return false, nil
	default:
		return false, errors.New("answer yes or no")
	}
}

// choose prefers an exact value, which is what a menu sends, to another choice's name.
func (f Field) choose(typed string) (string, error) {
	if offers(f.Choices, typed) {
		return typed, nil
	}
	typed = strings.TrimSpace(typed)
	var names []string
	for _, c := range f.Choices {
		if strings.EqualFold(c.Name, typed) || strings.EqualFold(c.Value, typed) {
			return c.Value, nil
		}
		names = append(names, c.Name)
	}
	return "", fmt.Errorf("choose from: %s", excerpt([]byte(strings.Join(names, ", "))))
}

func (f Field) parseMany(typed []string) ([]string, error) {
	chosen := []string{}
	for _, text := range typed {
		parts := []string{text}
		if _, err := f.choose(text); err != nil {
			parts = strings.Split(strings.Trim(text, ", "), ",")
		}
		for _, part := range parts {
			value, err := f.choose(part)
			if err != nil {
				return nil, err
			}
			if !slices.Contains(chosen, value) {
				chosen = append(chosen, value)
			}
		}
	}
	return chosen, f.within(float64(len(chosen)), "choose %s")
}

func (f Field) parseText(text string) (string, error) {
	if f.Format != "" {
		text = strings.TrimSpace(text)
	}
	if err := checkFormat(f.Format, text); err != nil {
		return "", err
	}
	if pattern, err := regexp.Compile(f.Pattern); err == nil && !pattern.MatchString(text) {
		return "", fmt.Errorf("enter text that matches the pattern %s", excerpt([]byte(f.Pattern)))
	}
	return text, f.within(float64(utf8.RuneCountInString(text)), "use %s characters")
}

func checkFormat(format, text string) error {
	switch format {
	case "email":
		if a, err := mail.ParseAddress(text); err != nil || a.Address != text {
			return errors.New("enter an email address")
		}
	case "uri":
		if u, err := url.Parse(text); err != nil || !u.IsAbs() {
			return errors.New("enter a full address, such as https://example.com")
		}
	case "date":
		if _, err := time.Parse(time.DateOnly, text); err != nil {
			return errors.New("enter a date, such as 2030-12-31")
		}
	case "date-time":
		if _, err := time.Parse(time.RFC3339, text); err != nil {
			return errors.New("enter a date and time, such as 2030-12-31T09:30:00Z")
		}
	}
	return nil
}
