package redistest

import (
	"context"
	"crypto/tls"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

// Server is one redis-server, which is killed when the test ends. Its methods are
// for the test's own goroutine.
type Server struct {
	t        testing.TB
	options  Options
	dir      string
	port     int
	password string
	config   []string
	sentinel bool
	master   *Server // of a replica

	process *exec.Cmd
	ended   chan struct{}
}

// NewServer starts a single server.
func NewServer(t testing.TB, o Options) *Server {
	t.Helper()
	return newDataServer(t, o, nil)
}

func newDataServer(t testing.TB, o Options, master *Server, config ...string) *Server {
	t.Helper()
	config = append(config, `save ""`, "masterauth "+Password, "repl-diskless-sync-delay 0",
		"user "+User+" on >"+UserPassword+" ~{chatbot}:* resetchannels &{chatbot}:* +@all -@dangerous")
	if o.Durable {
		config = append(config, "appendonly yes", "appendfsync always")
	}
	return launch(&Server{t: t, options: o, password: Password, config: config, master: master})
}

func launch(s *Server) *Server {
	s.t.Helper()
	if !installed(s.t) {
		s.t.Skip("this needs a real redis-server")
	}
	s.dir = s.t.TempDir()
	s.t.Cleanup(s.Kill)
	var err error
	for range 10 {
		// Below the ports that the kernel hands out, even with a cluster's bus 10000
		// above, so that no connection takes it while the server is down.
		s.port = 10000 + rand.N(12000)
		if err = s.run(); err == nil {
			return s
		}
	}
	s.t.Fatal(err)
	return nil
}

// Addr is the server's host and port.
func (s *Server) Addr() string { return loopback(s.port) }

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// URL is what REDIS_URL is set to.
func (s *Server) URL() string { return s.options.url(s.Addr()) }

// Relay returns a new way to the server, for one client.
func (s *Server) Relay() *Relay {
	r := newRelay(s.t)
	r.url = s.options.url(loopback(r.forward(s.port, nil)))
	return r
}

// Kill is kill -9.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Process.Kill()
		<-s.ended
	}
}

// Restart kills the server if it is running, and returns once it listens on the
// same port again.
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	s.must(s.run())
}

// Do runs a command that must succeed, and returns its reply as text.
func (s *Server) Do(command ...any) string {
	s.t.Helper()
	reply, err := s.try(command...)
	s.must(err)
	return reply
}

func (s *Server) try(command ...any) (string, error) {
	options := &redis.Options{Addr: s.Addr(), Password: s.password, Protocol: 2}
	if s.options.TLS {
		options.TLSConfig = &tls.Config{RootCAs: identity().roots}
	}
	client := redis.NewClient(options)
	defer client.Close()
	reply, err := client.Do(context.WithoutCancel(s.t.Context()), command...).Result() // clean-ups use it too
	return fmt.Sprint(reply), err
}

// info returns a field of the server's replication status.
func (s *Server) info(field string) string {
	_, rest, _ := strings.Cut(s.Do("INFO", "replication"), "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

// awaitReplica returns once a replica has all that this server had at the call.
func (s *Server) awaitReplica(replica *Server) {
	s.t.Helper()
	await(s.t, "the replica to connect", func() bool {
		return replica.info("master_link_status") == "up" && replica.info("master_port") == strconv.Itoa(s.port)
	})
	offset := func(of *Server) int {
		n, err := strconv.Atoi(of.info("master_repl_offset"))
		s.must(err)
		return n
	}
	written := offset(s)
	await(s.t, "the replica to catch up", func() bool { return offset(replica) >= written })
}

// retire kills a master at a moment when its replica has every write.
func (s *Server) retire(replica *Server) {
	s.t.Helper()
	s.awaitReplica(replica)
	s.Do("CLIENT", "PAUSE", 60_000, "WRITE")
	s.awaitReplica(replica)
	s.Kill()
}

var ready = regexp.MustCompile(`Ready to accept connections|\+monitor master`)

func (s *Server) run() error {
	logFile := s.write("log", "")
	config := append(slices.Clone(s.config), "bind 127.0.0.1", "requirepass "+s.password, fmt.Sprintf("logfile %q", logFile))
	if s.options.TLS {
		cert, key := s.write("cert.pem", Certificate()), s.write("key.pem", identity().key)
		config = append(config, "port 0", fmt.Sprint("tls-port ", s.port), "tls-auth-clients no", "tls-replication yes", "tls-cluster yes",
			fmt.Sprintf("tls-cert-file %[1]q\ntls-ca-cert-file %[1]q\ntls-key-file %[2]q", cert, key))
	} else {
		config = append(config, fmt.Sprint("port ", s.port))
	}
	if s.master != nil {
		config = append(config, fmt.Sprint("replicaof 127.0.0.1 ", s.master.port))
	}
	process := exec.Command(program, s.write("redis.conf", strings.Join(config, "\n")))
	if process.Dir = s.dir; s.sentinel {
		process.Args = append(process.Args, "--sentinel")
	}
	s.must(process.Start())
	ended := make(chan struct{})
	s.process, s.ended = process, ended
	go func() {
		_ = process.Wait()
		close(ended)
	}()
	var err error
	await(s.t, "redis-server to start", func() bool {
		log, _ := os.ReadFile(logFile)
		select {
		case <-ended:
			err = fmt.Errorf("redis-server would not start: %s\n%s", process.ProcessState, log)
			return true
		default:
			return ready.Match(log)
		}
	})
	return err
}

func (s *Server) write(name, content string) (path string) {
	path = filepath.Join(s.dir, name)
	s.must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
