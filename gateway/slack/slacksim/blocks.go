package slacksim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// The types below hold the part of Block Kit that is simulated. Any other field is an error.

type textObject struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Emoji    *bool  `json:"emoji,omitempty"`
	Verbatim *bool  `json:"verbatim,omitempty"`
}

type block struct {
	Type     string          `json:"type"`
	ID       string          `json:"block_id"`
	Text     json.RawMessage `json:"text"`
	Elements json.RawMessage `json:"elements"`

	// Text and Elements, as the type of block reads them.
	markdown string
	texts    []textObject
	controls []element
}

// content is what a request wants shown.
type content struct {
	text      string
	linkNames bool
	blocks    []block
	raw       []json.RawMessage
}

// flaw is why Slack refuses content.
type flaw struct{ code, why string }

func length(text string) int { return len(utf16.Encode([]rune(text))) }

func decodeStrictly[T any](data []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func (s *Sim) readContent(args url.Values) (content, *flaw) {
	c := content{text: args.Get("text"), linkNames: args.Get("parse") == "full" || slices.Contains([]string{"1", "true"}, args.Get("link_names"))}
	raw := args.Get("blocks")
	if args.Has("markdown_text") {
		if args.Has("text") || args.Has("blocks") {
			return c, &flaw{"markdown_text_conflict", "markdown_text beside text or blocks"}
		}
		raw = string(marshal([]object{{"type": "markdown", "text": args.Get("markdown_text")}}))
	}
	if raw != "" && json.Unmarshal([]byte(raw), &c.raw) != nil || !utf8.ValidString(raw+c.text) {
		return c, &flaw{"invalid_blocks_format", "not a JSON array in UTF-8"}
	}
	if c.text == "" && len(c.raw) == 0 {
		return c, &flaw{"no_text", "nothing to show"}
	}
	var count, markdown, total int
	seen := map[string]bool{}
	for i, data := range c.raw {
		b, err := readBlock(data)
		if err == nil && b.ID != "" && seen[b.ID] {
			err = fmt.Errorf("block_id %q twice", b.ID)
		}
		if err != nil {
			return c, &flaw{"invalid_blocks", fmt.Sprintf("block %d: %v", i, err)}
		}
		c.blocks, seen[b.ID] = append(c.blocks, b), true
		count, markdown, total = count+len(s.expand(b, data)), markdown+length(b.markdown), total+length(b.markdown)
		for _, text := range b.allTexts() {
			total += length(text.Text)
		}
	}
	switch {
	case count > 50:
		return c, &flaw{"msg_blocks_too_many", fmt.Sprintf("%d blocks", count)}
	case markdown > 12000:
		return c, &flaw{"msg_too_long", fmt.Sprintf("%d characters of Markdown", markdown)}
	case total > 13200:
		return c, &flaw{"msg_blocks_too_long", fmt.Sprintf("%d characters in all", total)}
	}
	return c, nil
}

func readBlock(data []byte) (b block, err error) {
	if err := decodeStrictly(data, &b); err != nil {
		return b, err
	}
	switch b.Type {
	case "markdown":
		err = errors.Join(decodeStrictly(b.Text, &b.markdown), within("Markdown", len(strings.TrimSpace(b.markdown)), 1, math.MaxInt))
	case "section":
		b.texts = make([]textObject, 1)
		err = decodeStrictly(b.Text, &b.texts[0])
	case "context":
		err = errors.Join(decodeStrictly(b.Elements, &b.texts), within("elements", len(b.texts), 1, 10))
	case "actions":
		err = errors.Join(decodeStrictly(b.Elements, &b.controls), within("elements", len(b.controls), 1, 25),
			distinct("action_id", b.controls, func(e element) string { return e.ActionID }))
		for _, e := range b.controls {
			err = errors.Join(err, e.check("button", "static_select"))
		}
	case "divider":
	default:
		err = fmt.Errorf("type %q is not simulated", b.Type)
	}
	for _, text := range b.allTexts() {
		err = errors.Join(err, text.check())
	}
	return b, errors.Join(err, within("block_id", length(b.ID), 0, 255))
}

func (b *block) allTexts() []textObject {
	texts := slices.Clone(b.texts)
	for _, e := range b.controls {
		texts = append(texts, e.texts()...)
	}
	return texts
}

func (t textObject) check() error {
	switch {
	case t.Type == "plain_text" && t.Verbatim == nil, t.Type == "mrkdwn" && t.Emoji == nil:
		return within("text", length(t.Text), 1, 3000)
	default:
		return fmt.Errorf("a text object of type %q, or with a field of the other type", t.Type)
	}
}

func within(what string, size, least, most int) error {
	if size < least || size > most {
		return fmt.Errorf("%s: size %d is out of range", what, size)
	}
	return nil
}
