package config

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Duration is a positive length of time, such as "90s", "1h30m" or "30d".
type Duration struct{ time.Duration }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	clean := strings.ToLower(strings.Join(strings.Fields(string(text)), ""))
	value, err := time.ParseDuration(clean)
	if count, inDays := strings.CutSuffix(clean, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(count, 10, 16)
		value = time.Duration(days) * day
	}
	if err != nil || value < time.Millisecond {
		return fmt.Errorf(`%q is not a length of time: write one such as "90s", "15m", "2h" or "30d"`, text)
	}
	d.Duration = value
	return nil
}
