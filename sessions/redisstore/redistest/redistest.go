// Package redistest starts a Redis for one test.
package redistest

import (
	"bufio"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
)

// Password is what every server that Start returns asks for.
const Password = "redis-test-password"

// Start returns the URL of a new redis-server. Where none is installed it stands
// in miniredis, except in CI, where that is a failure.
func Start(t testing.TB) string {
	t.Helper()
	program, err := exec.LookPath("redis-server")
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal("CI needs a real redis-server: ", err)
	}
	if err != nil {
		return url(imitate(t))
	}
	for range 5 { // another test may take the port first
		if address, ok := run(t, program); ok {
			return url(address)
		}
	}
	t.Fatal("redis-server would not start")
	return ""
}

func url(address string) string { return "redis://:" + Password + "@" + address }

func run(t testing.TB, program string) (address string, ok bool) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address = listener.Addr().String()
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	_ = listener.Close()

	server := exec.Command(program, "--bind", "127.0.0.1", "--port", port, "--requirepass", Password, "--save", "", "--dir", t.TempDir())
	log, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_, _ = io.Copy(io.Discard, log)
		_ = server.Wait()
	})
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.Contains(lines.Text(), "Ready to accept connections") {
			return address, true
		}
	}
	return "", false
}

// imitate starts miniredis, and runs its clock so that keys expire.
func imitate(t testing.TB) string {
	server := miniredis.RunT(t)
	server.RequireAuth(Password)
	var clock sync.WaitGroup
	clock.Go(func() {
		for last := time.Now(); ; {
			select {
			case now := <-time.After(10 * time.Millisecond):
				server.FastForward(now.Sub(last))
				last = now
			case <-t.Context().Done():
				return
			}
		}
	})
	t.Cleanup(clock.Wait)
	return server.Addr()
}
