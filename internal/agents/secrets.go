package agents

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"chatbot/internal/secret"
)

// maxLogin is more than any login or settings file holds.
const maxLogin = 256 << 10

// harmless names hold values, such as "us-east-1", that answers may well contain.
var harmless = regexp.MustCompile(`(?i)(^|_)(REGION|MODEL|PROFILE|HOME|DIR|PATH|LOG|LEVEL|ENV|HOST|VERSION|BASE_URL)$`)

// credential matches the name of a header or a query parameter that holds a secret.
var credential = regexp.MustCompile(`(?i)auth|key|token|secret|password|cookie`)

// holdsCredential reports whether text is a URL with a password, a token in the
// user's place, or a key in its query.
func holdsCredential(text string) bool {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" {
		return false
	}
	for name, values := range u.Query() {
		if credential.MatchString(name) && values[0] != "" {
			return true
		}
	}
	if password, ok := u.User.Password(); ok {
		return password != ""
	}
	return u.User.Username() != ""
}

// LearnSecrets has the scrubber mask the credentials that the agent can read: in its
// variables, and in the files that it is lent. Logins are renewed, so this comes
// before every turn.
func (a *Agent) LearnSecrets() {
	var values []secret.Secret
	for _, name := range slices.Concat(a.env, a.serverEnv) {
		if value := os.Getenv(name); value != "" && (!harmless.MatchString(name) || holdsCredential(value)) {
			values = append(append(values, secret.Secret(value)), secret.Find([]byte(value))...)
		}
	}
	for _, path := range slices.Concat(a.readable, a.writable) {
		inside, _ := filepath.Glob(filepath.Join(path, "*.json"))
		for _, file := range append(inside, path) {
			if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Size() <= maxLogin {
				content, _ := os.ReadFile(file) // what we cannot read, nor can the agent
				values = append(values, secret.Find(content)...)
			}
		}
	}
	a.host.Scrubber.Learn(values...)
}
