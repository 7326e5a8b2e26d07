package acp

import (
	"encoding/json"
	"strings"
	"testing"
)

const (
	consent   = `{"sessionId":"s","mode":"form","message":"Go on?","requestedSchema":{"type":"object"}}`
	signIn    = `{"sessionId":"s","mode":"url","message":"Sign in","elicitationId":"e","url":"https://example.test/in?a=b"}`
	cancelled = `{"action":"cancel"}`
)

var eliciting = Options{Elicitation: struct{ Form, URL bool }{true, true}}

func form(schema string) string {
	return `{"sessionId":"s","mode":"form","message":"Tell me","requestedSchema":` + schema + "}"
}

func (a *fake) elicit(turn *Turn, id, params string) *Elicitation {
	a.request(id, "elicitation/create", params)
	return (<-turn.Events()).(*Elicitation)
}

func TestFormIsReadInOrderAndAnsweredWithTypes(t *testing.T) {
	scenarioWith(t, eliciting, allCapabilities, func(t *testing.T, a *fake) {
		turn, _ := a.prompt(a.session())
		e := a.elicit(turn, "1", form(`{"required":["who","n"],"properties":{
			"who":{"type":"string","title":"Who","description":"Yours","minLength":1,"maxLength":30,"format":"email","pattern":"@"},
			"n":{"type":"integer","minimum":0,"default":3},
			"colour":{"type":"_swatch"},
			"ratio":{"type":"number","maximum":1.5,"default":null},
			"sure":{"type":"boolean","default":false},
			"env":{"type":"string","oneOf":[{"const":"p","title":"Production","description":"Live"}],"default":"p"},
			"os":{"type":"array","maxItems":2,"items":{"type":"string","enum":["linux","mac"]},"default":["mac"]},
			"to":{"type":"array","items":{"anyOf":[{"const":"a","title":"Ann"}]}}}}`))
		equal(t, e, &Elicitation{Message: "Tell me", Fields: []Field{
			{Name: "who", Title: "Who", Description: "Yours", Type: FieldText, Required: true, Min: new(1.0), Max: new(30.0), Format: "email", Pattern: "@"},
			{Name: "n", Title: "n", Type: FieldInteger, Required: true, Min: new(0.0), Default: []string{"3"}},
			{Name: "ratio", Title: "ratio", Type: FieldNumber, Max: new(1.5)},
			{Name: "sure", Title: "sure", Type: FieldBoolean, Default: []string{"false"}},
			{Name: "env", Title: "env", Type: FieldOneOf, Choices: []Choice{{"p", "Production", "Live", ""}}, Default: []string{"p"}},
			{Name: "os", Title: "os", Type: FieldManyOf, Choices: []Choice{{Value: "linux", Name: "linux"}, {Value: "mac", Name: "mac"}}, Max: new(2.0), Default: []string{"mac"}},
			{Name: "to", Title: "to", Type: FieldManyOf, Choices: []Choice{{Value: "a", Name: "Ann"}}},
		}})
		var stored []Field
		is(t, json.Unmarshal(must(json.Marshal(e.Fields)), &stored), nil)
		equal(t, stored, e.Fields)

		bad := map[string][]string{"n": {"-1"}, "extra": {"x"}}
		equal(t, as[FormError](t, e.Accept(bad)), as[FormError](t, Validate(stored, bad)))
		equal(t, Validate(stored, bad).Error(),
			"Who: This needs an answer.\nn: Enter a whole number that is at least 0.\nextra: The form has no such field.")
		good := map[string][]string{"who": {" a@example.test "}, "ratio": {"0.5"}, "env": {" "}, "os": {"Mac, linux"}}
		is(t, Validate(stored, good), nil)
		is(t, e.Accept(good), nil)
		a.expectResult("1", `{"action":"accept","content":{"n":3,"os":["mac","linux"],"ratio":0.5,"sure":false,"who":"a@example.test"}}`)
		is(t, e.Accept(good), ErrAnswered)
		is(t, e.Decline(), ErrAnswered)
		e.Dismiss()
		a.expectSilence()
	})
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	choices := []Choice{{Value: "1", Name: "b"}, {Value: "b", Name: "Salt, fine"}, {Value: "c", Name: "Cumin"}}
	number := Field{Type: FieldNumber, Min: new(-1.0), Max: new(2.5)}
	one, many := Field{Type: FieldOneOf, Choices: choices}, Field{Type: FieldManyOf, Choices: choices, Min: new(2.0), Required: true}
	for _, c := range []struct {
		field       Field
		typed, want string // several strings are joined by "|"; want is JSON or the advice
	}{
		{number, " 2.5 ", "2.5"},
		{number, "-1", "-1"},
		{number, "2.6", "Enter a number that is between -1 and 2.5."},
		{number, "NaN", "Enter a number, such as 2.5."},
		{Field{Type: FieldNumber}, "inf", "Enter a number, such as 2.5."},
		{number, "1|2", "Give only one answer."},
		{Field{Type: FieldInteger}, "9007199254740993", "9007199254740993"},
		{Field{Type: FieldInteger}, "1.5", "Enter a whole number."},
		{Field{Type: FieldBoolean}, "Yes", "true"},
		{Field{Type: FieldBoolean}, "n", "false"},
		{Field{Type: FieldBoolean}, "maybe", "Answer yes or no."},
		{Field{Type: FieldText, Max: new(3.0)}, " 🧪é", `" 🧪é"`},
		{Field{Type: FieldText, Max: new(3.0)}, "four", "Use at most 3 characters."},
		{Field{Type: FieldText, Min: new(6.0), Max: new(6.0)}, "12", "Use exactly 6 characters."},
		{Field{Type: FieldText, Required: true, Default: []string{"x"}}, " ", "This needs an answer."},
		{Field{Type: FieldText, Pattern: "^v[0-9]"}, "1", "Enter text that matches the pattern ^v[0-9]."},
		{Field{Type: FieldText, Pattern: "(?=x)", Format: "novel"}, "y", `"y"`},
		{Field{Type: FieldText, Format: "email"}, "Ann <a@example.test>", "Enter an email address."},
		{Field{Type: FieldText, Format: "uri"}, "example.test", "Enter a full address, such as https://example.com."},
		{Field{Type: FieldText, Format: "date"}, "2030-02-30", "Enter a date, such as 2030-12-31."},
		{Field{Type: FieldText, Format: "date-time"}, "2030-02-03T04:05:06+01:00", `"2030-02-03T04:05:06+01:00"`},
		{one, "b", `"b"`},
		{one, " cumin", `"c"`},
		{one, "dill", "Choose from: b, Salt, fine, Cumin."},
		{many, "salt, fine|1, c,|c", `["b","1","c"]`},
		{many, "c|Cumin", "Choose at least 2."},
		{many, "", "Choose at least 2."},
		{many, "c, dill", "Choose from: b, Salt, fine, Cumin."},
	} {
		content, err := parseForm([]Field{c.field}, map[string][]string{"": strings.Split(c.typed, "|")})
		got := string(must(json.Marshal(content[""])))
		if err != nil {
			got = as[FormError](t, err)[0].Text
		}
		if got != c.want {
			t.Errorf("%s %q: got %s, want %s", c.field.Type, c.typed, got, c.want)
		}
	}
}

func TestEachAnswerToAnElicitation(t *testing.T) {
	scenarioWith(t, eliciting, allCapabilities, func(t *testing.T, a *fake) {
		s := a.session()
		a.request(`"no turn"`, "elicitation/create", consent)
		a.expectResult(`"no turn"`, cancelled)

		turn, _ := a.prompt(s)
		link := a.elicit(turn, "1", signIn)
		equal(t, link, &Elicitation{Message: "Sign in", URL: "https://example.test/in?a=b"})
		is(t, link.Accept(nil), nil)
		a.expectResult("1", `{"action":"accept"}`)
		is(t, a.elicit(turn, "2", consent).Accept(nil), nil)
		a.expectResult("2", `{"action":"accept","content":{}}`)
		is(t, a.elicit(turn, "3", consent).Decline(), nil)
		a.expectResult("3", `{"action":"decline"}`)
		a.elicit(turn, "4", signIn).Dismiss()
		a.expectResult("4", cancelled)

		open := a.elicit(turn, "5", consent)
		turn.Cancel()
		a.expect("session/cancel")
		a.expectResult("5", cancelled)
		is(t, open.Accept(nil), ErrAnswered)
	})
}

func TestElicitationsThatCannotBeServed(t *testing.T) {
	var formsOnly Options
	formsOnly.Elicitation.Form = true
	for _, c := range []struct {
		opts   Options
		params string
		code   int
	}{
		{Options{}, consent, CodeMethodNotFound},
		{formsOnly, signIn, CodeInvalidParams},
		{eliciting, `{"sessionId":"s","mode":"voice","message":""}`, CodeInvalidParams},
		{eliciting, strings.Replace(signIn, "https", "file", 1), CodeInvalidParams},
		{eliciting, form(`{"properties":{"a":{"type":"object"}},"required":["a"]}`), CodeInvalidParams},
		{eliciting, form(`{"properties":[1]}`), CodeInvalidParams},
		{eliciting, form(`{"properties":{` + strings.Repeat(`"a":{"type":"string"},`, maxFields) + `"b":{"type":"string"}}}`), CodeInvalidParams},
	} {
		scenarioWith(t, c.opts, allCapabilities, func(t *testing.T, a *fake) {
			turn, prompt := a.prompt(a.session())
			a.request("1", "elicitation/create", c.params)
			a.expectError("1", c.code)
			a.reply(prompt, endTurn)
			equal(t, finish(t, turn, StopEndTurn), nil)
		})
	}
}

func TestTheAgentWithdrawsItsQuestions(t *testing.T) {
	scenarioWith(t, eliciting, allCapabilities, func(t *testing.T, a *fake) {
		turn, prompt := a.prompt(a.session())
		a.ask("1", `{"toolCallId":"c"}`)
		permission := (<-turn.Events()).(*PermissionRequest)
		withdrawn, kept := a.elicit(turn, `"1"`, consent), a.elicit(turn, "2", consent)
		for id, question := range map[string]Question{"1": permission, `"1"`: withdrawn} {
			a.withdraw(id)
			a.expectError(id, CodeCancelled)
			equal(t, <-turn.Events() == Withdrawn{question}, true)
			a.withdraw(id)
		}
		is(t, permission.Select("k1"), ErrAnswered)
		is(t, withdrawn.Decline(), ErrAnswered)
		is(t, kept.Decline(), nil)
		a.withdraw("2")
		a.expectResult("2", `{"action":"decline"}`)
		a.reply(prompt, endTurn)
		a.expectSilence()
		equal(t, finish(t, turn, StopEndTurn), nil)
	})
}
