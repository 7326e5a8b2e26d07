package simtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// Network is an HTTPS proxy on loopback that answers for the hosts given to
// Serve and refuses all others. Through it the shipped binary reaches a
// simulator by HTTPS_PROXY and SSL_CERT_FILE alone, with no switch for tests.
type Network struct {
	t      testing.TB
	proxy  *httptest.Server
	key    *ecdsa.PrivateKey
	root   *x509.Certificate
	caFile string

	mu    sync.Mutex // guards hosts
	hosts map[string]*httptest.Server
}

// NewNetwork starts a network that lasts as long as the test.
func NewNetwork(t testing.TB) *Network {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	n := &Network{t: t, key: key, hosts: map[string]*httptest.Server{}, caFile: filepath.Join(t.TempDir(), "ca.pem")}
	root := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	root.Subject.CommonName = "simulated network"
	n.root = n.sign(root, root)
	if err := os.WriteFile(n.caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: n.root.Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	n.proxy = httptest.NewServer(http.HandlerFunc(n.tunnel))
	t.Cleanup(n.proxy.Close)
	return n
}

// Serve answers for https://host and wss://host.
func (n *Network) Serve(host string, h http.Handler) {
	leaf := n.sign(&x509.Certificate{DNSNames: []string{host}}, n.root)
	server := httptest.NewUnstartedServer(h)
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // killed clients break off handshakes
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{leaf.Raw}, PrivateKey: n.key}}}
	server.StartTLS()
	n.t.Cleanup(server.Close)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.hosts[host] = server
}

// Env puts a child process on the network.
func (n *Network) Env() []string {
	return []string{"HTTPS_PROXY=" + n.proxy.URL, "SSL_CERT_FILE=" + n.caFile}
}

// Transport puts a client of this process on the network.
func (n *Network) Transport() *http.Transport {
	roots := x509.NewCertPool()
	roots.AddCert(n.root)
	transport := &http.Transport{
		Proxy:           http.ProxyURL(&url.URL{Scheme: "http", Host: n.proxy.Listener.Addr().String()}),
		TLSClientConfig: &tls.Config{RootCAs: roots},
	}
	n.t.Cleanup(transport.CloseIdleConnections)
	return transport
}

func (n *Network) sign(cert, parent *x509.Certificate) *x509.Certificate {
	cert.SerialNumber = big.NewInt(time.Now().UnixNano())
	cert.NotBefore, cert.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	der, err := x509.CreateCertificate(rand.Reader, cert, parent, &n.key.PublicKey, n.key)
	if err == nil {
		cert, err = x509.ParseCertificate(der)
	}
	if err != nil {
		n.t.Fatal(err)
	}
	return cert
}

func (n *Network) tunnel(w http.ResponseWriter, r *http.Request) {
	n.mu.Lock()
	server := n.hosts[r.URL.Hostname()]
	n.mu.Unlock()
	if r.Method != http.MethodConnect || server == nil {
		http.Error(w, "no such host on the simulated network", http.StatusForbidden)
		return
	}
	far, err := new(net.Dialer).DialContext(r.Context(), "tcp", server.Listener.Addr().String())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	near, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		_ = far.Close()
		return
	}
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	var both sync.WaitGroup
	both.Go(func() { pipe(far, near) })
	pipe(near, far)
	both.Wait()
}
