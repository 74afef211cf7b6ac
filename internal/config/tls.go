package config

import (
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
)

// TLS is the [tls] section. Both files are set, or neither.
type TLS struct{ CertFile, KeyFile string }

// On reports whether the gate serves HTTPS.
func (t TLS) On() bool { return t.CertFile != "" }

func (h Home) pemPath(s string) (string, bool) {
	return h.Resolve(s), !strings.Contains(s, "-----BEGIN")
}

func missingTLS(root map[string]any) []mistake {
	switch section, _ := root["tls"].(map[string]any); {
	case section["cert_file"] != nil && section["key_file"] == nil:
		return []mistake{{"tls.cert_file", "needs tls.key_file, the path of its private key"}}
	case section["key_file"] != nil && section["cert_file"] == nil:
		return []mistake{{"tls.key_file", "needs tls.cert_file, the path of its certificate"}}
	}
	return nil
}

// Certificate reads the certificate and its key. Its error names the file that is wrong.
func (t TLS) Certificate() (*tls.Certificate, error) {
	chain, err := readFile(t.CertFile)
	if err != nil {
		return nil, fmt.Errorf("%w; correct that file, or tls.cert_file", err)
	}
	key, err := readFile(t.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("%w; correct that file, or tls.key_file", err)
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, fmt.Errorf("cannot use the certificate %s with the key %s (%w); tls.cert_file takes a PEM certificate and then its chain, "+
			"and tls.key_file that certificate's own PEM key, with no passphrase", t.CertFile, t.KeyFile, err)
	}
	return &pair, nil
}

// Pinned is for the home's own commands. They accept only the certificate that is in CertFile now,
// whoever signed it, since they reach the gate at an address that it need not name.
func (t TLS) Pinned() *tls.Config {
	return &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
		rest, err := readFile(t.CertFile)
		if err != nil {
			return err
		}
		for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" && bytes.Equal(block.Bytes, state.PeerCertificates[0].Raw) {
				return nil
			}
		}
		return errors.New("what answers there does not have the certificate in " + t.CertFile + ", so it was sent no token")
	}}
}
