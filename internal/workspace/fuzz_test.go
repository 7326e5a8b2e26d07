package workspace

import (
	"net/url"
	"strings"
	"testing"
)

// FuzzLogin holds that git is never given a password in its arguments, nor a line
// that would add to its credential protocol.
func FuzzLogin(f *testing.F) {
	for _, raw := range []string{"https://u:p%0A@example.test/r", "https://u:p@example.test/r", "git@example.test:r", "ssh://u:p@example.test/r", "https://github.com/a/b"} {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		address, l, err := splitLogin(raw, token{host: "github.com", value: "token"})
		if err != nil {
			return
		}
		if u, err := url.Parse(address); err == nil {
			if _, has := u.User.Password(); has {
				t.Errorf("the address is %q", address)
			}
		}
		if strings.ContainsAny(l.origin+l.user+l.password, "\r\n\x00") {
			t.Errorf("the login is %q", l)
		}
	})
}

func FuzzTip(f *testing.F) {
	f.Add("ref: refs/heads/main\tHEAD\n0123abc\tHEAD\n4567def\trefs/remotes/origin/HEAD\n")
	f.Fuzz(func(t *testing.T, listing string) {
		if commit := new(source).parseTip(listing).Commit; commit != "" && !strings.Contains("\n"+listing, "\n"+commit+"\tHEAD\n") {
			t.Errorf("took %q for HEAD", commit)
		}
	})
}
