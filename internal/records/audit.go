package records

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"chatbot/internal/config"
	"chatbot/sessions"
)

// Audit writes the selected events as JSON Lines.
func Audit(ctx context.Context, store *sessions.Store, filter sessions.Filter, out io.Writer) error {
	lines := json.NewEncoder(out)
	lines.SetEscapeHTML(false)
	for event, err := range store.Events(ctx, filter) {
		if err == nil {
			err = lines.Encode(event)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ParseTime reads an age or a moment, in UTC unless it has a zone. Empty text is
// the zero time.
func ParseTime(text string) (time.Time, error) {
	if text = strings.TrimSpace(text); text == "" {
		return time.Time{}, nil
	}
	if age := config.ParseDuration(text); age > 0 {
		return time.Now().Add(-age), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, strings.ToUpper(strings.Replace(text, " ", "T", 1))); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time: write an age such as 24h or 7d, a date such as 2027-01-31, or 2027-01-31T09:00:00Z", text)
}
