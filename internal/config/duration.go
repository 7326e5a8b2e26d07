package config

import (
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Duration is a positive length of time in the file.
type Duration struct{ time.Duration }

// UnmarshalText leaves a faulty value at 0, for Load to report with its line.
func (d *Duration) UnmarshalText(text []byte) error {
	d.Duration = ParseDuration(string(text))
	return nil
}

// ParseDuration reads a length of time such as "90s", "1h30m" or "30d", or returns 0.
func ParseDuration(text string) time.Duration {
	text = strings.ToLower(strings.Join(strings.Fields(text), ""))
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			return time.Duration(days) * day
		}
	}
	if d, err := time.ParseDuration(text); err == nil && d >= time.Millisecond {
		return d
	}
	return 0
}
