package redisstore

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"slices"
	"syscall"
	"time"
)

// silence is how long a server may keep us waiting. It bounds each pause and not
// the whole call, so a lost server is noticed at once while a large checkpoint may
// take its time.
const silence = time.Second

func (a address) dial(ctx context.Context, _, host string) (net.Conn, error) {
	raw, err := (&net.Dialer{Timeout: silence}).DialContext(ctx, a.network, host)
	if err != nil {
		return nil, err
	}
	if tcp, ok := raw.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // a write that was given up must not arrive when a cut heals
	}
	conn := impatient{raw.(socket)}
	if !a.tls {
		return conn, nil
	}
	secure := tls.Client(conn, &tls.Config{ServerName: a.certifiedName(host)})
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("TLS handshake: %w", err)
	}
	return secure, nil
}

// certifiedName is what a host's certificate must be for. Sentinels and clusters
// mostly announce bare IP addresses, for which the URL's first name stands in.
func (a address) certifiedName(host string) string {
	name, _, _ := net.SplitHostPort(host)
	first, _, _ := net.SplitHostPort(a.hosts[0])
	if net.ParseIP(name) != nil && net.ParseIP(first) == nil {
		return first
	}
	return name
}

// socket lets the library see that an idle connection has been closed.
type socket interface {
	net.Conn
	syscall.Conn
}

// impatient times out when nothing has moved for the length of silence.
type impatient struct{ socket }

func (c impatient) Read(p []byte) (int, error) {
	defer time.AfterFunc(silence, func() { _ = c.SetReadDeadline(time.Now()) }).Stop()
	return c.socket.Read(p)
}

func (c impatient) Write(p []byte) (written int, err error) {
	timer := time.AfterFunc(silence, func() { _ = c.SetWriteDeadline(time.Now()) })
	defer timer.Stop()
	for piece := range slices.Chunk(p, 64<<10) {
		n, err := c.socket.Write(piece)
		if written += n; err != nil {
			return written, err
		}
		timer.Reset(silence)
	}
	return written, nil
}
