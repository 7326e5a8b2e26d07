package script

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"strings"
	"time"
)

// The fixed answers.
const (
	DefaultAnswer = "Here is the scripted answer."
	Remembered    = "remembered"
	Forgotten     = "forgotten"
)

// NumberedLines is n distinct lines of 30 characters, each followed by a newline.
func NumberedLines(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "line %06d abcdefghijklmnopqr\n", i+1)
	}
	return b.String()
}

var markdownBlocks = []string{
	"## Part %d\n\n",
	"Paragraph %d has **bold**, *italic*, ~~struck~~, `a < b && c` and a [link](https://example.test/guide).\n\n",
	"- item %d\n  - nested: naïve 日本語 🧪\n- last\n\n",
	"```go\nfunc f%d(a, b *int) int {\n\treturn *a * *b // **not bold**\n}\n```\n\n",
	"> Quotation %d\n> goes on.\n\n",
	"| Name | Value |\n|---|---|\n| **row** | %d |\n\n",
	"1. step %d\n2. the next step\n\n",
}

// VariedMarkdown is size bytes of numbered headings, lists, code, quotations and tables.
func VariedMarkdown(size int) string {
	var b strings.Builder
	for i := 0; ; i++ {
		block := fmt.Sprintf(markdownBlocks[i%len(markdownBlocks)], i+1)
		if b.Len()+len(block) > size {
			return b.String() + strings.Repeat("z", max(0, size-b.Len()))
		}
		b.WriteString(block)
	}
}

// Voice turns what steps say into chunks, alike for the scripted agent and model.
type Voice struct {
	// Send delivers one chunk.
	Send    func(chunk string)
	midLine bool
}

// Chunk sends text as it is.
func (v *Voice) Chunk(text string) {
	if text != "" {
		v.midLine = !strings.HasSuffix(text, "\n")
	}
	v.Send(text)
}

// Say sends text a word at a time.
func (v *Voice) Say(text string) {
	for word := range strings.SplitAfterSeq(text, " ") {
		if word != "" {
			v.Chunk(word)
		}
	}
}

// Report sends text on lines of its own.
func (v *Voice) Report(text string) {
	if v.midLine {
		text = "\n" + text
	}
	v.Chunk(strings.TrimSuffix(text, "\n") + "\n")
}

// Stream sends numbered words until ctx ends.
func (v *Voice) Stream(ctx context.Context) { v.Words(ctx, 20, 24*time.Hour) }

// Words sends numbered words at a steady rate, catching up after any delay.
func (v *Voice) Words(ctx context.Context, perSecond float64, d time.Duration) {
	v.steadily(ctx, perSecond, d, func(n int) string { return fmt.Sprintf("word%d ", n) })
}

// Serial takes the step of that name.
func (v *Voice) Serial(ctx context.Context, first int, perSecond float64, d time.Duration, paragraph int) {
	v.steadily(ctx, perSecond, d, func(n int) string {
		if paragraph > 0 && n%paragraph == 0 {
			return fmt.Sprintf("%05d\n\n", first+n-1)
		}
		return fmt.Sprintf("%05d ", first+n-1)
	})
}

func (v *Voice) steadily(ctx context.Context, perSecond float64, d time.Duration, word func(n int) string) {
	start := time.Now()
	for n := 1; float64(n) <= perSecond*d.Seconds() && ctx.Err() == nil; n++ {
		v.Chunk(word(n))
		next := start.Add(time.Duration(float64(n) / perSecond * float64(time.Second)))
		select {
		case <-time.After(time.Until(next)):
		case <-ctx.Done():
		}
	}
}

// PNG is a small picture, always the same.
func PNG() []byte {
	var b bytes.Buffer
	_ = png.Encode(&b, image.NewGray(image.Rect(0, 0, 8, 8))) // a buffer takes every write
	return b.Bytes()
}
