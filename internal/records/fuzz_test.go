package records

import (
	"testing"
	"time"
)

func FuzzParseTime(f *testing.F) {
	for _, text := range []string{"7d", "2027-01-31", "2027-01-31 09:00", "2027-01-31t09:00:00+02:00", "soon"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if at, err := ParseTime(text); err == nil {
			if again, err := ParseTime(at.Format(time.RFC3339Nano)); err != nil || !again.Equal(at) {
				t.Errorf("%v became %v, %v", at, again, err)
			}
		}
	})
}
