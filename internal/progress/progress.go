// Package progress shows someone at a terminal that a long step is still going.
package progress

import (
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

const wipe = "\r\x1b[K"

// Show keeps a line with the step and its age on standard error, if that is a
// terminal and the step is not over at once. Done wipes it.
func Show(step string) (done func()) {
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	began, over := time.Now(), make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
		for n, tick := 0, time.Tick(200*time.Millisecond); ; n++ {
			select {
			case <-tick:
				line := fmt.Sprintf("%c %s %s", frames[n%len(frames)], time.Since(began).Truncate(time.Second), step)
				fmt.Fprintf(os.Stderr, "%s%.*s", wipe, max(width-1, 20), line) // a line that wraps cannot be wiped
			case <-over:
				if n > 0 {
					fmt.Fprint(os.Stderr, wipe)
				}
				return
			}
		}
	})
	return func() {
		close(over)
		drawing.Wait()
	}
}
