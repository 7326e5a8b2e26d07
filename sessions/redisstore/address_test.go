package redisstore

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseAddress(t *testing.T) {
	for text, want := range map[string]address{
		"redis://db":                    {network: "tcp", hosts: []string{"db:6379"}},
		"rediss://u:p%2F@x@[::1]:7,b/2": {network: "tcp", hosts: []string{"[::1]:7", "b:6379"}, tls: true, login: login{"u", "p/@x"}, db: 2},
		"unix://:p@/run/r.sock?db=4":    {network: "unix", hosts: []string{"/run/r.sock"}, login: login{password: "p"}, db: 4},
		"rediss+sentinel://:p@a,b:1/main/5?sentinel_username=s&sentinel_password=q+%26": {
			network: "tcp", hosts: []string{"a:26379", "b:1"}, tls: true, login: login{password: "p"}, db: 5,
			master: "main", sentinelLogin: login{"s", "q+&"},
		},
	} {
		got, err := parseAddress(text)
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(address{}, login{})); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", text, err, diff)
		}
	}
	for text, want := range map[string]error{
		"db:6379":                        errForm,
		"http://db":                      errForm,
		"redis://":                       errForm,
		"redis://a,,b":                   errForm,
		"redis://:12/34@db":              errForm,
		"redis://:12#34@db":              errForm,
		"redis://:12?34@db":              errForm,
		"redis://:100%@db":               errForm,
		"redis://user:password":          errForm,
		"redis://db/main":                errDatabase,
		"redis://db?sentinel_password=x": errOption,
		"redis+sentinel://a":             errNoMaster,
		"redis+sentinel://a/m?sentinel_password=x&y": errOption,
	} {
		if _, err := parseAddress(text); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", text, err, want)
		}
	}
}

func TestAnAnnouncedIPAddressIsCertifiedByTheURLsName(t *testing.T) {
	for _, c := range [][3]string{{"db:1", "10.0.0.2:1", "db"}, {"db:1", "node:1", "node"}, {"10.0.0.1:1", "10.0.0.2:1", "10.0.0.2"}} {
		if got := (address{hosts: c[:1]}).certifiedName(c[1]); got != c[2] {
			t.Errorf("%s by way of %s is %s, want %s", c[1], c[0], got, c[2])
		}
	}
}

func FuzzPasswords(f *testing.F) {
	f.Add("p@ss/w?r#d", "a+b &c")
	f.Add("redis+sentinel://:p@a,[::1]/m/1?db=2", "%")
	f.Fuzz(func(t *testing.T, first, second string) {
		if a, err := parseAddress(first); err == nil && len(a.hosts) == 0 {
			t.Errorf("%q has no host", first)
		}
		want := []string{"1" + first, "2" + second}
		escaped := strings.ReplaceAll(url.QueryEscape(want[1]), "+", "%20")
		text := "redis+sentinel://" + url.UserPassword("u", want[0]).String() + "@a,b/m?sentinel_password=" + escaped
		if got := Passwords(text); !slices.Equal(got, want) {
			t.Errorf("Passwords(%q) = %q, want %q", text, got, want)
		}
	})
}
