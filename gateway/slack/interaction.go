package slack

import (
	"cmp"
	"context"

	"chatbot/gateway"
)

// interaction is a click, a pick or a submitted form.
type interaction struct {
	Type string `json:"type"`
	User struct {
		ID string `json:"id"`
	} `json:"user"`
	Container container `json:"container"`
	Message   struct {
		ThreadTS string `json:"thread_ts"`
	} `json:"message"`
	Actions     []control `json:"actions"`
	View        view      `json:"view"`
	TriggerID   string    `json:"trigger_id"`
	ResponseURL string    `json:"response_url"`
}

// container is the post that holds a control.
type container struct {
	Channel   string `json:"channel_id"`
	MessageTS string `json:"message_ts"`
	ThreadTS  string `json:"thread_ts"`
}

// job lacks only its run.
func (c container) job(user string) *job {
	post := place{c.Channel, c.MessageTS}
	return &job{lane: threadOf(post, c.ThreadTS).thread(), replyTo: audienceAt(user, post, c.ThreadTS)}
}

// control is the state of a button, a menu or a field.
type control struct {
	Action     gateway.Action `json:"action_id"`
	Value      string         `json:"value"`
	Picked     picked         `json:"selected_option"`
	PickedMany []picked       `json:"selected_options"`
}

type picked struct {
	Value string `json:"value"`
}

func (c control) values() (values []string) {
	if one := cmp.Or(c.Value, c.Picked.Value); one != "" {
		return []string{one}
	}
	for _, choice := range c.PickedMany {
		values = append(values, choice.Value)
	}
	return values
}

func (r *reader) interactionJob(in *interaction) *job {
	switch {
	case in.User.ID == "":
	case in.Type == "view_submission":
		return r.submitJob(in.User.ID, &in.View)
	case len(in.Actions) > 0 && in.Container.MessageTS != "":
		return r.clickJob(in)
	}
	return nil
}

func (r *reader) clickJob(in *interaction) *job {
	post, used := in.Container, in.Actions[0]
	post.ThreadTS = cmp.Or(post.ThreadTS, in.Message.ThreadTS)
	j := post.job(in.User.ID)
	j.replyTo.responseURL = in.ResponseURL
	j.run = func(ctx, naming context.Context, h gateway.Handler) (gateway.Reply, error) {
		click := gateway.Click{
			Origin: origin(r.person(naming, in.User.ID), post.Channel), Thread: j.lane, Action: used.Action, Value: used.Picked.Value,
		}
		if used.Value != opensForm {
			return h.OnClick(ctx, click)
		}
		form, reply, err := h.OnFormClick(ctx, click)
		if form == nil || err != nil {
			return reply, err
		}
		return "", r.openForm(ctx, in.TriggerID, post, form)
	}
	return j
}
