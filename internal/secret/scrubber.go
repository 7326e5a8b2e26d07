package secret

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// minLength spares values such as "1" and "redis", which would riddle every answer.
const minLength = 8

// Scrubber replaces known strings in text. It is safe for concurrent use.
type Scrubber struct {
	with    map[string]string
	targets []string // longest first, so that a part never hides its whole
	*strings.Replacer
}

// NewScrubber masks these values, also as they look in JSON. Of a URL it masks
// the credentials, wherever they turn up.
func NewScrubber(values ...Secret) *Scrubber {
	with := map[string]string{}
	for _, value := range values {
		for _, form := range forms(string(value)) {
			quoted, _ := json.Marshal(form)
			if len(form) >= minLength {
				with[form], with[string(quoted[1:len(quoted)-1])] = Mask, Mask
			}
		}
	}
	return new(Scrubber).With(with)
}

func forms(value string) []string {
	address, err := url.Parse(value)
	if err != nil || address.Host == "" {
		return []string{value}
	}
	if address.User == nil {
		return nil
	}
	password, ok := address.User.Password()
	if !ok { // a token in the user's place
		password = address.User.Username()
	}
	return []string{value, password, url.QueryEscape(password)}
}

// With returns a scrubber that makes these replacements too.
func (s *Scrubber) With(replacements map[string]string) *Scrubber {
	with := maps.Clone(replacements)
	maps.Copy(with, s.with)
	targets := slices.SortedFunc(maps.Keys(with), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, target := range targets {
		pairs = append(pairs, target, with[target])
	}
	return &Scrubber{with: with, targets: targets, Replacer: strings.NewReplacer(pairs...)}
}

// Writer scrubs each write on its own, which suits a log that writes whole lines.
func (s *Scrubber) Writer(w io.Writer) io.Writer { return writer{s, w} }

type writer struct {
	scrubber *Scrubber
	to       io.Writer
}

func (w writer) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.to, w.scrubber.Replace(string(p)))
	return len(p), err
}

// Stream scrubs text that arrives in pieces, wherever they are cut.
type Stream struct {
	Scrubber *Scrubber
	held     string
}

// Write returns as much of the text so far as is safe to show. It holds back an
// ending that may be the start of a known string.
func (s *Stream) Write(piece string) string {
	text := s.held + piece
	safe := s.Scrubber.settled(text)
	s.held = text[safe:]
	return s.Scrubber.Replace(text[:safe])
}

// Flush returns what was held back.
func (s *Stream) Flush() string {
	held := s.held
	s.held = ""
	return s.Scrubber.Replace(held)
}

// settled is the length of the part of text that no later piece can change.
func (s *Scrubber) settled(text string) int {
	for i := 0; i < len(text); {
		rest, step := text[i:], 1
		for _, target := range s.targets {
			if target[0] != rest[0] {
				continue
			}
			if strings.HasPrefix(rest, target) {
				step = len(target)
				break
			}
			if strings.HasPrefix(target, rest) {
				return i
			}
		}
		i += step
	}
	return len(text)
}
