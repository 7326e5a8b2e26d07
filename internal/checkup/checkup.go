// Package checkup holds what a part of the gateway finds when it checks its own set-up.
package checkup

import (
	"fmt"
	"strings"

	"chatbot/internal/ids"
)

// Level is how bad a finding is, as the mark that shows it.
type Level string

// The levels.
const (
	Passed Level = "✓"
	// Warning is for what works, though maybe not as the operator expects.
	Warning Level = "!"
	Failed  Level = "✗"
)

// Finding is one result. Unless it passed, its text gives the cause and then the cure.
type Finding struct {
	Level Level
	Text  string
}

// Findings collects results in order.
type Findings []Finding

// Pass notes what is as it should be.
func (f *Findings) Pass(format string, args ...any) { f.add(Passed, format, args) }

// Warn notes a [Warning].
func (f *Findings) Warn(format string, args ...any) { f.add(Warning, format, args) }

// Fail notes what must be cured.
func (f *Findings) Fail(format string, args ...any) { f.add(Failed, format, args) }

// Judge notes err as a failure or, if that is nil, the text as a pass, which it reports.
func (f *Findings) Judge(err error, format string, args ...any) (passed bool) {
	if err != nil {
		f.Fail("%v", err)
	} else {
		f.Pass(format, args...)
	}
	return err == nil
}

func (f *Findings) add(level Level, format string, args []any) {
	for line := range strings.Lines(fmt.Sprintf(format, args...)) { // joined errors have one each
		*f = append(*f, Finding{level, strings.TrimSpace(line)})
	}
}

// Listed is all that the operator's rules name on one platform.
type Listed struct {
	Users    []ids.User
	Groups   []ids.Group
	Channels []ids.Channel
}

// String has a line for each finding, after its mark.
func (f Findings) String() string {
	var text strings.Builder
	for _, finding := range f {
		fmt.Fprintf(&text, "  %s %s\n", finding.Level, finding.Text)
	}
	return text.String()
}
