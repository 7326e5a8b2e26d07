package secret

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// minLength spares values such as "1" and "redis", which would riddle every answer.
const minLength = 8

// maxLearnt bounds the values that logins add as they are renewed.
const maxLearnt = 512

// Scrubber replaces known strings in text. It is safe for concurrent use.
type Scrubber struct {
	table atomic.Pointer[table]

	mu     sync.Mutex // guards all below
	given  map[string]string
	learnt []Secret // the one that was learnt longest ago comes first, and is forgotten first
}

type table struct {
	with    map[string]string
	targets []string // longest first, so that a part never hides its whole
	*strings.Replacer
}

// NewScrubber masks these values, also as they look in JSON. Of a URL it masks
// the credentials too, wherever they turn up.
func NewScrubber(values ...Secret) *Scrubber { return newScrubber(masks(values)) }

func newScrubber(with map[string]string) *Scrubber {
	s := &Scrubber{given: with}
	s.table.Store(newTable(with))
	return s
}

func newTable(with map[string]string) *table {
	targets := slices.SortedFunc(maps.Keys(with), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, target := range targets {
		pairs = append(pairs, target, with[target])
	}
	return &table{with: with, targets: targets, Replacer: strings.NewReplacer(pairs...)}
}

func masks(values []Secret) map[string]string {
	with := map[string]string{}
	for _, value := range values {
		for _, form := range forms(string(value)) {
			if quoted, _ := json.Marshal(form); len(form) >= minLength {
				with[form], with[string(quoted[1:len(quoted)-1])] = Mask, Mask
			}
		}
	}
	return with
}

func forms(value string) []string {
	address, err := url.Parse(value)
	switch {
	case err != nil || address.Host == "":
		return []string{value}
	case address.User != nil:
		password, ok := address.User.Password()
		if !ok { // a token in the user's place
			password = address.User.Username()
		}
		return []string{value, password, url.QueryEscape(password)}
	case len(address.RequestURI()) > 2*minLength: // a webhook, say
		return append(slices.Concat(slices.Collect(maps.Values(address.Query()))...), value, address.RequestURI())
	default:
		return nil
	}
}

// Replace returns text with every known string replaced.
func (s *Scrubber) Replace(text string) string { return s.table.Load().Replace(text) }

// Learn masks these values too, from now on. To learn one again shows that it is still in use.
func (s *Scrubber) Learn(values ...Secret) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := len(s.learnt)
	for _, value := range values {
		s.learnt = append(slices.DeleteFunc(s.learnt, func(old Secret) bool { return old == value }), value)
	}
	if len(s.learnt) > known {
		s.learnt = s.learnt[max(len(s.learnt)-maxLearnt, 0):]
		with := masks(s.learnt)
		maps.Copy(with, s.given)
		s.table.Store(newTable(with))
	}
}

// With returns a scrubber that knows what this one does now, and makes these
// replacements too.
func (s *Scrubber) With(replacements map[string]string) *Scrubber {
	with := maps.Clone(replacements)
	maps.Copy(with, s.table.Load().with)
	return newScrubber(with)
}

// assignment matches a setting, in JSON, TOML or the like, whose name says that it is a credential.
var assignment = regexp.MustCompile(`(?i)(?:key|token|secret|password|access|refresh|authorization)["']?\s*[:=]\s*["'](?:Bearer )?([^"'\s]{16,})["']`)

// Find returns the credentials in the content of a login or settings file.
func Find(content []byte) (values []Secret) {
	for _, match := range assignment.FindAllSubmatch(content, -1) {
		values = append(values, Secret(match[1]))
	}
	return values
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
	targets := s.table.Load().targets
	for i := 0; i < len(text); {
		rest, step := text[i:], 1
		for _, target := range targets {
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
