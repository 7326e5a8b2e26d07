// Package github reads issues and pull requests, and writes comments, issues and
// pull requests at most once each. A [Client] reaches one repository and no other.
package github

import (
	"regexp"
	"strconv"
	"strings"
)

// PublicHost is the GitHub that is not an Enterprise server.
const PublicHost = "github.com"

// Repo is a repository's identity on GitHub.
type Repo struct{ Host, Owner, Name string }

func (r Repo) String() string { return r.Owner + "/" + r.Name }

// FullName has the host too.
func (r Repo) FullName() string { return r.Host + "/" + r.String() }

// URL is where git reaches it.
func (r Repo) URL() string { return "https://" + r.FullName() + ".git" }

const ownerAndName = `([\w-][\w.-]*)/([\w.-]*?[\w-][\w.-]*?)`

var remoteForm = regexp.MustCompile(`^(?:(\w+)://)?(?:[^/]*@)?([\w.-]+)(:\d+)?[:/]/?` + ownerAndName + `(?:\.git)?/*$`)

// Locate finds the repository that a git remote names, if that is on github.com or on
// the Enterprise host. No other host is ever taken for GitHub, whatever its name.
func Locate(remote, enterprise string) (Repo, bool) {
	m := remoteForm.FindStringSubmatch(remote)
	if m == nil || !strings.Contains(remote, ":") {
		return Repo{}, false
	}
	name, port := strings.ToLower(m[2]), strings.TrimSuffix(m[3], ":443")
	if alias, ok := strings.CutSuffix(name, "."+PublicHost); ok && (alias == "www" || alias == "ssh") {
		name = PublicHost
	}
	for _, host := range []string{PublicHost, strings.ToLower(enterprise)} {
		// SSH has a port of its own, which says nothing of the web's.
		bare, _, _ := strings.Cut(host, ":")
		if web := strings.HasPrefix(m[1], "http"); web && name+port == host || !web && name == bare {
			return Repo{host, m[4], m[5]}, true
		}
	}
	return Repo{}, false
}

// api is the root of the host's REST API.
func (r Repo) api() string {
	if r.Host == PublicHost || strings.HasSuffix(r.Host, ".ghe.com") {
		return "https://api." + r.Host + "/"
	}
	return "https://" + r.Host + "/api/v3/"
}

// Ref is how someone named an issue or a pull request. Repo has what they gave of it.
type Ref struct {
	Repo   Repo
	Number int
}

var (
	// A chat client may have put the address in a link or in angle brackets.
	linkForm  = regexp.MustCompile(`^(?:\[[^\]]*\]\(|<)?(?i:https?://)?(?i:www\.)?([\w.-]+\.\w+(?::\d+)?)/` + ownerAndName + `/(?i:issues|pulls?)/(\d+)\b\S*`)
	shortForm = regexp.MustCompile(`^(?:` + ownerAndName + `)?#(\d+)[.,:;]?(?:\s|$)|^(\d+)\.?$`)
)

// ParseRef reads a number, #number, owner/name#number or URL, and returns the words
// after it. A bare number must stand alone: "404 on every page" is pasted text.
func ParseRef(text string) (ref Ref, rest string, ok bool) {
	var all, digits string
	if m := linkForm.FindStringSubmatch(text); m != nil {
		all, digits, ref.Repo = m[0], m[4], Repo{m[1], m[2], m[3]}
	} else if m := shortForm.FindStringSubmatch(text); m != nil {
		all, digits, ref.Repo = m[0], m[3]+m[4], Repo{Owner: m[1], Name: m[2]}
	}
	number, err := strconv.ParseInt(digits, 10, 32)
	ref.Number = int(number)
	return ref, strings.TrimSpace(text[len(all):]), err == nil
}

// Check refuses a reference to any other repository.
func (r Repo) Check(ref Ref) error {
	same := func(given, own string) bool { return given == "" || strings.EqualFold(given, own) }
	if of := ref.Repo; !same(of.Host, r.Host) || !same(of.Owner, r.Owner) || !same(of.Name, r.Name) {
		return &Error{Kind: OtherRepo, Text: "That is in another repository. This thread can reach only " + r.FullName() + "."}
	}
	return nil
}
