package github

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyGitHubAndTheEnterpriseHostAreGitHub(t *testing.T) {
	for remote, want := range map[string]string{
		"https://github.com/acme/demo":                 "https://api.github.com/ acme/demo",
		"https://me:pw@GitHub.com:443/acme/de.mo.git/": "https://api.github.com/ acme/de.mo",
		"git@github.com:acme/demo.git":                 "https://api.github.com/ acme/demo",
		"ssh://git@ssh.github.com:443/acme/demo.git":   "https://api.github.com/ acme/demo",
		"ssh://git@code.corp.test:2222/acme/demo":      "https://code.corp.test/api/v3/ acme/demo",
		"https://code.corp.test:8443/acme/demo":        "",
		"https://github.corp.test/acme/demo":           "",
		"https://github.com.evil.test/acme/demo":       "",
		"https://github.com@evil.test/acme/demo":       "",
		"https://evil.test/x@github.com/acme/demo":     "",
		"https://github.com/acme/..":                   "",
		"https://github.com/acme/demo/more":            "",
		"github.com/acme/demo":                         "",
		"":                                             "",
	} {
		got := ""
		if repo, ok := Locate(remote, "code.corp.test"); ok {
			got = repo.api() + " " + repo.String()
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", remote, got, want)
		}
	}
}

func TestAReferenceIsToTheThreadsOwnRepositoryOrRefused(t *testing.T) {
	own := Repo{PublicHost, "acme", "demo"}
	for text, want := range map[string]string{
		"12":                    "12 ",
		"#12, mind the locking": "12 mind the locking",
		"Acme/Demo#12":          "12 ",
		"<https://github.com/acme/demo/pull/12/files?w=1>":          "12 ",
		"[this](https://www.github.com/acme/demo/issues/12#c-1) ok": "12 ok",
		"github.com/acme/demo/issues/12":                            "12 ",
		"acme/secrets#12":                                           "refused",
		"https://github.com/other/demo/pull/12":                     "refused",
		"https://evil.test/acme/demo/pull/12":                       "refused",
		"404 on every page":                                         "text",
		"#12abc is the colour":                                      "text",
		"99999999999999999999":                                      "text",
	} {
		ref, rest, ok := ParseRef(text)
		got := fmt.Sprint(ref.Number, " ", rest)
		if !ok {
			got = "text"
		} else if own.Check(ref) != nil {
			got = "refused"
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestDefuseSparesOnlyWhatIsSurelyCode(t *testing.T) {
	// In each, § is an @ that must go.
	for _, text := range []string{
		"§a, (§b) _§c_ §org/team §§d §*e* a@b.test pkg@v2 @ noon",
		"`@a` §b\n\n```java\n@Override\n```\n\n- x\n  ```\n  @c\n  ```",
		"\\`§a`",
		"``§b`",
		"- x\n  ```\n§a\n",
		"text\n    §a",
		"<div>\n```\n§a\n```",
		"<p title='\n\n`'>§a`",
		"<p>&nbsp§a</p>",
		"| a | b |\n|-|-|\n| `x | §a` |",
		"https://a.test/` §a `",
		"[^1]: ```\n```\n§a",
	} {
		if got, want := Defuse(strings.ReplaceAll(text, "§", "@")), strings.ReplaceAll(text, "§", "＠"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got, want := Defuse("&#64;a &#x40;b &commat;c https://a.test/@d"), "&amp;#64;a &amp;#x40;b &amp;commat;c https://a.test/%40d"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACommitClosesNoIssue(t *testing.T) {
	got := DefuseCommit("`@a` Fixes #1, closed: acme/x#2, RESOLVE https://github.com/a/b/issues/3, see #4")
	if want := "`＠a` Fixes issue #1, closed: issue acme/x#2, RESOLVE issue https://github.com/a/b/issues/3, see #4"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
