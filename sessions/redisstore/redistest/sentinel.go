package redistest

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

const masterName = "main"

// Sentinel is a master, its replica, and a sentinel that fails over only when
// told to, so that a restart or a busy machine does not set it off.
type Sentinel struct {
	// Master and Replica change places at each failover.
	Master, Replica *Server
	// Watcher is the sentinel. A restart makes it forget the failovers so far.
	Watcher *Server
}

// NewSentinel starts all three.
func NewSentinel(t testing.TB, o Options) *Sentinel {
	t.Helper()
	s := &Sentinel{Master: NewServer(t, o)}
	s.Replica = newDataServer(t, o, s.Master)
	s.Master.awaitReplica(s.Replica)
	s.Watcher = launch(&Server{t: t, options: o, password: SentinelPassword, sentinel: true, config: []string{
		fmt.Sprintf("sentinel monitor %s 127.0.0.1 %d 1", masterName, s.Master.port),
		fmt.Sprintf("sentinel auth-pass %s %s", masterName, Password),
		fmt.Sprintf("sentinel down-after-milliseconds %s 600000", masterName),
	}})
	return s
}

// URL is what REDIS_URL is set to.
func (s *Sentinel) URL() string { return s.url(s.Watcher.port) }

func (s *Sentinel) url(port int) string {
	return fmt.Sprintf("%s+sentinel://:%s@%s/%s?sentinel_password=%s", s.Master.options.scheme(), Password, loopback(port), masterName, SentinelPassword)
}

// Relay returns a new way to all three servers, for one client. It puts its own
// ports into what the sentinel says, and so does not work with TLS.
func (s *Sentinel) Relay() *Relay {
	r := newRelay(s.Master.t)
	var ports []string
	for _, server := range []*Server{s.Master, s.Replica} {
		const line = "\r\n%d\r\n" // every port has five digits, so lengths hold
		ports = append(ports, fmt.Sprintf(line, server.port), fmt.Sprintf(line, r.forward(server.port, nil)))
	}
	r.url = s.url(r.forward(s.Watcher.port, strings.NewReplacer(ports...)))
	return r
}

// Failover kills the master once the replica has every write, has the replica
// promoted, and returns when the old master is back as a replica in sync.
func (s *Sentinel) Failover() {
	s.Master.t.Helper()
	s.awaitCandidate()
	s.Master.retire(s.Replica)
	s.Promote()
	s.Replica.Restart()
	s.Master.awaitReplica(s.Replica)
}

// Promote has the sentinel promote the replica. The old master goes on taking
// writes, which are lost, until the sentinel demotes it some ten seconds later.
func (s *Sentinel) Promote() {
	t := s.Master.t
	t.Helper()
	await(t, "the sentinel to start a failover", func() bool {
		_, err := s.Watcher.try("SENTINEL", "FAILOVER", masterName)
		return err == nil
	})
	await(t, "the sentinel to name the new master", func() bool {
		return strings.Contains(s.Watcher.Do("SENTINEL", "GET-MASTER-ADDR-BY-NAME", masterName), strconv.Itoa(s.Replica.port))
	})
	s.Master, s.Replica = s.Replica, s.Master
	s.Master.master, s.Replica.master = nil, s.Master
}

// awaitCandidate waits until the sentinel knows the replica, which it could not
// learn from a dead master.
func (s *Sentinel) awaitCandidate() {
	await(s.Master.t, "the sentinel to know the replica", func() bool {
		return strings.Contains(s.Watcher.Do("SENTINEL", "REPLICAS", masterName), "name "+s.Replica.Addr())
	})
}
