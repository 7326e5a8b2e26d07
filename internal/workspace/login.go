package workspace

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"syscall"
)

// maxLogin keeps a login within a socket's buffer, so writing it never blocks.
const maxLogin = 6 << 10

// login is a user and password for one HTTP origin.
//
// Git gets it from a credential helper that reads an inherited socket. Unlike
// argv, the environment, a file or a pipe, that cannot be opened through /proc;
// unlike an extra header, it does not follow a redirect to another host.
type login struct{ origin, user, password string }

// token is GITHUB_TOKEN, and the one host that it is offered to.
type token struct{ host, value string }

// splitLogin takes the credentials out of a URL. Its errors never quote the URL.
func splitLogin(raw string, gitHub token) (address string, l login, err error) {
	if !strings.Contains(raw, "://") {
		if user, _, ok := strings.Cut(raw, "@"); !strings.Contains(raw, ":") || ok && strings.Contains(user, ":") {
			return "", l, errors.New("the url should look like https://host/repo or git@host:repo; for a folder, use path")
		}
		return raw, l, nil
	}
	u, err := url.Parse(raw)
	// An unescaped / ? or # in a password moves the rest of it out of the user part.
	if err != nil || u.Scheme != "file" && strings.Contains(u.EscapedPath(), "@") || u.RawQuery != "" || u.Fragment != "" {
		return "", l, errors.New("the url is malformed: percent-encode any / ? # @ or % in its password and path")
	}
	password, hasPassword := u.User.Password()
	switch {
	case u.Scheme != "http" && u.Scheme != "https":
		if hasPassword {
			return "", l, errors.New("only an https url can hold a password: use one, or an SSH key")
		}
		return raw, l, nil
	case u.User != nil:
		l = login{u.Scheme + "://" + u.Host, u.User.Username(), password}
	case gitHub.value != "" && u.Scheme == "https" && strings.EqualFold(strings.TrimSuffix(u.Host, ":443"), gitHub.host):
		l = login{"https://" + gitHub.host, "x-access-token", gitHub.value}
	}
	if both := l.user + l.password; strings.ContainsAny(both, "\r\n\x00") || len(both) > maxLogin {
		return "", login{}, errors.New("the credentials hold a line break or are too long: check the url and GITHUB_TOKEN")
	}
	u.User = nil
	return u.String(), l, nil
}

// options make ours the only credential helper, so that none of the operator's
// is asked to store the login.
func (l login) options() []string {
	if l == (login{}) {
		return nil
	}
	return []string{"-c", "credential.helper=", "-c", "credential." + l.origin + `.helper=!f() { test "$1" != get || cat <&3; }; f`}
}

// socket returns a socket from which the login can be read once.
func (l login) socket() (*os.File, error) {
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, fmt.Errorf("make a socket for credentials: %w", err)
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "login"), os.NewFile(uintptr(fds[1]), "login")
	defer ours.Close()
	if _, err := fmt.Fprintf(ours, "username=%s\npassword=%s\n", l.user, l.password); err != nil {
		return nil, errors.Join(err, theirs.Close())
	}
	return theirs, nil
}

// scrub removes the login from an error, since git repeats what a server says.
func (l login) scrub(err error) error {
	if l == (login{}) {
		return err
	}
	text := err.Error()
	for _, secret := range []string{base64.StdEncoding.EncodeToString([]byte(l.user + ":" + l.password)), l.password, l.user} {
		// A short user beside a password is a name, and may be part of any word.
		if secret != "" && (secret != l.user || l.password == "" || len(secret) > 16) {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	if text == err.Error() {
		return err
	}
	return errors.New(text)
}

// asOperator returns a git that reaches a URL as the operator's own would: with
// their keys, helpers, proxy and certificates, but none of the gateway's secrets.
func (g git) asOperator() git {
	g.env = []string{"SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never"}
	if file := os.Getenv("SSL_CERT_FILE"); file != "" {
		g.env = append(g.env, "GIT_SSL_CAINFO="+file)
	}
	for name := range strings.FieldsSeq(`PATH HOME USER XDG_CONFIG_HOME XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS
		SSH_AUTH_SOCK GIT_SSH GIT_SSH_COMMAND GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM GIT_SSL_CAINFO GIT_SSL_CAPATH
		HTTPS_PROXY https_proxy http_proxy ALL_PROXY all_proxy NO_PROXY no_proxy`) {
		if value, ok := os.LookupEnv(name); ok {
			g.env = append(g.env, name+"="+value)
		}
	}
	return g
}
