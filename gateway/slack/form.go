package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	slackapi "github.com/slack-go/slack"

	"chatbot/gateway"
	"chatbot/internal/markdown"
)

const (
	maxTitle     = 24   // in UTF-16 units
	maxFieldText = 2000 // of a label or a hint
	maxInput     = 3000 // in UTF-16 units

	// inputID names the element of every field. Its block is named by its index.
	inputID = "input"
)

// formSource rides in a form's private_metadata: a submission names no channel,
// and may reach another replica.
type formSource struct {
	Button container `json:"button"`
	Fields int       `json:"fields"`
}

// view is a form that was filled in.
type view struct {
	Action gateway.Action `json:"callback_id"`
	Source string         `json:"private_metadata"`
	State  struct {
		Values map[string]map[string]control `json:"values"`
	} `json:"state"`
}

// openForm must be called within 3 s of the click that gave the trigger.
func (p *Platform) openForm(ctx context.Context, trigger string, button container, form *gateway.Form) error {
	source, err := json.Marshal(formSource{button, len(form.Fields)})
	if err != nil {
		return err
	}
	modal := slackapi.ModalViewRequest{
		Type: slackapi.VTModal, Title: label(form.Title, maxTitle, maxBlockText), Submit: plain("Submit"), Close: plain("Close"),
		CallbackID: string(form.Action), PrivateMetadata: string(source),
	}
	for i, field := range form.Fields {
		var hint *slackapi.TextBlockObject
		if text := fit(field.Hint, maxFieldText); text != "" {
			hint = plain(text)
		}
		block := slackapi.NewInputBlock(strconv.Itoa(i), label(field.Label, maxFieldText, maxBlockText), hint, input(field))
		modal.Blocks.BlockSet = append(modal.Blocks.BlockSet, block.WithOptional(!field.Required))
	}
	_, err = p.api.OpenViewContext(ctx, trigger, modal)
	return failure("open a form", err)
}

func input(field gateway.Field) slackapi.BlockElement {
	if len(field.Choices) == 0 {
		// Not made inert: it notifies nobody, and comes back as the answer.
		text := markdown.Shorten(strings.ToValidUTF8(strings.Join(field.Default, "\n"), "\uFFFD"), maxInput, markdown.UTF16)
		return slackapi.NewPlainTextInputBlockElement(nil, inputID).WithMultiline(true).WithInitialValue(text)
	}
	all := options(field.Choices, maxBlockText)
	chosen := slices.DeleteFunc(slices.Clone(all), func(o *slackapi.OptionBlockObject) bool { return !slices.Contains(field.Default, o.Value) })
	if field.Many {
		return slackapi.NewOptionsMultiSelectBlockElement(slackapi.MultiOptTypeStatic, nil, inputID, all...).WithInitialOptions(chosen...)
	}
	return slackapi.NewOptionsSelectBlockElement(slackapi.OptTypeStatic, nil, inputID, all...).WithInitialOption(cmp.Or(chosen...))
}

func (r *reader) submitJob(user string, v *view) *job {
	var source formSource
	if json.Unmarshal([]byte(v.Source), &source) != nil || source.Button.MessageTS == "" {
		return nil
	}
	var values [][]string
	for i := range min(source.Fields, gateway.MaxFields) {
		values = append(values, v.State.Values[strconv.Itoa(i)][inputID].values())
	}
	j := source.Button.job(user)
	j.run = func(ctx, naming context.Context, h gateway.Handler) (gateway.Reply, error) {
		return h.OnSubmit(ctx, gateway.Submission{
			Origin: origin(r.person(naming, user), source.Button.Channel), Thread: j.lane, Action: v.Action, Values: values,
		})
	}
	return j
}
