package redistest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"sync"
	"time"
)

// Certificate is for 127.0.0.1, and signed by itself. A client trusts it when it
// is in the file that SSL_CERT_FILE names.
func Certificate() string { return identity().cert }

type keyPair struct {
	cert, key string // PEM
	roots     *x509.CertPool
}

var identity = sync.OnceValue(func() keyPair {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "redistest"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	cert, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	if err := errors.Join(certErr, keyErr); err != nil {
		panic(err)
	}
	pair := keyPair{
		cert:  string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})),
		key:   string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
		roots: x509.NewCertPool(),
	}
	pair.roots.AppendCertsFromPEM([]byte(pair.cert))
	return pair
})
