package redisstore

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// address is what a URL says.
type address struct {
	network string
	// hosts has a single server, some nodes of a cluster, or the sentinels.
	hosts []string
	tls   bool
	login login
	db    int
	// master is set if the hosts are sentinels, and is their name for it.
	master        string
	sentinelLogin login
}

type login struct{ user, password string }

// urlParts cuts out the list of hosts, which net/url does not take.
var urlParts = regexp.MustCompile(`^(unix|rediss?(?:\+sentinel)?)://([^/?#]*@)?([^/?#@]*)([^#@]*)$`)

// No error quotes the URL: in a malformed one, any part may be a piece of a password.
var (
	errForm = errors.New("write redis://:password@host:6379/0, or redis+sentinel://:password@host:26379,host:26379/master-name, " +
		"with rediss for TLS; special characters in a password must be percent-encoded")
	errOption = errors.New("the only options are db and, for Sentinel, sentinel_username and sentinel_password; " +
		"special characters in a password must be percent-encoded")
	errNoMaster = errors.New("name the master after the sentinels, as in redis+sentinel://host:26379/master-name")
	errDatabase = errors.New("the database must be a number, as in redis://host:6379/0")
)

func parseAddress(text string) (address, error) {
	parts := urlParts.FindStringSubmatch(text)
	if parts == nil {
		return address{}, errForm
	}
	scheme, sentinel := strings.CutSuffix(parts[1], "+sentinel")
	u, err := url.Parse("//" + parts[2] + "host" + parts[4])
	if err != nil || (scheme == "unix") != (parts[3] == "") {
		return address{}, errForm
	}
	options, err := url.ParseQuery(strings.ReplaceAll(u.RawQuery, "+", "%2B")) // in a password, a plus is a plus
	option := func(name string) string {
		defer options.Del(name)
		return options.Get(name)
	}
	a := address{network: "tcp", tls: scheme == "rediss", login: login{user: u.User.Username()}}
	a.login.password, _ = u.User.Password()
	db, port := strings.Trim(u.Path, "/"), "6379"
	if sentinel {
		a.sentinelLogin, port = login{option("sentinel_username"), option("sentinel_password")}, "26379"
		if a.master, db, _ = strings.Cut(db, "/"); a.master == "" {
			return address{}, errNoMaster
		}
	}
	if scheme == "unix" {
		a.network, a.hosts, db = "unix", []string{u.Path}, ""
	} else if a.hosts = splitHosts(parts[3], port); a.hosts == nil {
		return address{}, errForm
	}
	if db = cmp.Or(option("db"), db, "0"); err != nil || len(options) > 0 {
		return address{}, errOption
	}
	if a.db, err = strconv.Atoi(db); err != nil || a.db < 0 {
		return address{}, errDatabase
	}
	return a, nil
}

// splitHosts returns nil if any is malformed.
func splitHosts(list, defaultPort string) (hosts []string) {
	for host := range strings.SplitSeq(list, ",") {
		u, err := url.Parse("//" + host)
		if err != nil || u.Hostname() == "" {
			return nil
		}
		hosts = append(hosts, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort)))
	}
	return hosts
}

// Passwords lists those in a URL that [Open] would take.
func Passwords(url string) []string {
	a, _ := parseAddress(url)
	return slices.DeleteFunc([]string{a.login.password, a.sentinelLogin.password}, func(p string) bool { return p == "" })
}
