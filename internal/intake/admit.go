package intake

import (
	"context"
	"fmt"
	"time"

	"chatbot/internal/access"
	"chatbot/internal/markdown"
	"chatbot/sessions"
)

// toldFor is how long someone who is not listed is spared hearing it again.
const toldFor = 24 * time.Hour

// lookUp finds the author's rights. A failed look-up leaves them with none.
func (r *request) lookUp(ctx context.Context) {
	standing, err := r.Platform.Standing(ctx, r.Origin)
	if err != nil {
		r.Log.Warn("cannot look up a person's standing", "user", r.From.ID, "channel", r.Channel, "error", err)
		r.rights = access.Rights{Refusal: access.LookupFailed}
		return
	}
	r.rights = r.Policy.Rights(r.Origin, standing)
}

// admit returns nil if the author may ask here, and otherwise refuses them.
func (r *request) admit(ctx context.Context) error {
	if r.lookUp(ctx); r.rights.Refusal == "" {
		return nil
	}
	if err := r.refuse(ctx, string(r.rights.Refusal), sessions.Event{}); err != nil {
		return err
	}
	// A click or a slash command waits for an answer. A message does not.
	typed := r.message != "" && !r.slash
	if typed && r.rights.Refusal != access.LookupFailed {
		key := fmt.Sprint("told/", r.From.ID, "/", r.rights.Refusal)
		if first, err := r.Store.First(ctx, key, toldFor); !first || r.From.Bot {
			return err
		}
	}
	return r.refusal()
}

func (r *request) refusal() reply {
	switch r.rights.Refusal {
	case access.LookupFailed:
		return "I could not check your access just now, so I did nothing. Please try again in a moment."
	case access.SharedChannel:
		return reply("This channel is shared with another organisation, so I work here only if the operator lists it in `access.channels`. Its id is " +
			markdown.Code(string(r.Channel)) + ".")
	default:
		return reply("You are not on the list of people who may use me here. To be added, give the operator your id: " +
			markdown.Code(string(r.From.ID)) + ".")
	}
}

// refuse records an attempt, once however often its message is delivered.
func (r *request) refuse(ctx context.Context, why string, event sessions.Event) error {
	if r.message != "" {
		if first, err := r.Store.First(ctx, "refused/"+string(r.message), 0); !first {
			return err
		}
	}
	if r.heardByAll != "" {
		if first, err := r.Store.First(ctx, "refused/"+r.heardByAll, copiesWithin); !first {
			return err
		}
	}
	r.Log.Info("refused", "user", r.From.ID, "channel", r.Channel, "why", why)
	event.Kind, event.Detail = sessions.EventRefusal, why
	event.User, event.Name, event.Channel, event.Thread = r.From.ID, r.From.Name, r.Channel, r.thread
	return r.Store.Audit(ctx, event)
}

// deny records an attempt by someone who is listed, but not for this, and tells them.
func (r *request) deny(ctx context.Context, why string, event sessions.Event, text reply) error {
	if err := r.refuse(ctx, why, event); err != nil {
		return err
	}
	return text
}
