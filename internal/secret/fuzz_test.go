package secret

import (
	"strings"
	"testing"
)

func FuzzFind(f *testing.F) {
	f.Add(`{"access_token": "0123456789abcdef", "Authorization": "Bearer 0123456789abcdefg"}`)
	f.Add("api_key = 'https://user:a-password@example.test/x'")
	f.Fuzz(func(t *testing.T, content string) {
		for _, value := range Find([]byte(content)) {
			if len(value) < 16 || !strings.Contains(content, string(value)) {
				t.Errorf("found %q", string(value))
			}
		}
	})
}

// FuzzStream holds that where text is cut makes no difference to what is masked.
func FuzzStream(f *testing.F) {
	f.Add("a-long-secret", "it is a-long", "-secret!")
	f.Add("redis://:pass%20word1@host", "pass wo", "rd1 pass+word1")
	f.Fuzz(func(t *testing.T, value, first, second string) {
		s := Stream{Scrubber: NewScrubber(Secret(value))}
		if got, want := s.Write(first)+s.Write(second)+s.Flush(), s.Scrubber.Replace(first+second); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
