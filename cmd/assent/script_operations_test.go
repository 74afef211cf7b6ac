//go:build unix

package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"os"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/store/storetest"
)

func operationsCommands() commands {
	return commands{
		// certify NAME LIFE writes NAME.crt and NAME.key for localhost, and NAME.ca, which signed them.
		"certify": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) == 2, "certify NAME LIFE")
			life, err := time.ParseDuration(args[1])
			ts.Check(err)
			certify(ts, ts.MkAbs(args[0]), time.Now().Add(life))
		},
		// sql STATEMENT changes the home's database behind the gate's back.
		"sql": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) == 1, "sql STATEMENT")
			c, err := config.Load(config.Home(ts.Getenv("ASSENT_HOME")))
			ts.Check(err)
			storetest.Exec(worldOf(ts).tb, c.Database, args[0])
		},
	}
}

func certify(ts *testscript.TestScript, name string, until time.Time) {
	write := func(suffix, kind string, der []byte, err error) {
		ts.Check(err)
		ts.Check(os.WriteFile(name+suffix, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	}
	newKey := func() *ecdsa.PrivateKey {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		ts.Check(err)
		return key
	}
	since, authorityKey, key := time.Now().Add(-48*time.Hour), newKey(), newKey()
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Private CA"}, NotBefore: since, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{Subject: pkix.Name{CommonName: "gate"}, DNSNames: []string{"localhost"}, NotBefore: since, NotAfter: until}
	der, err := x509.CreateCertificate(rand.Reader, authority, authority, authorityKey.Public(), authorityKey)
	write(".ca", "CERTIFICATE", der, err)
	der, err = x509.CreateCertificate(rand.Reader, leaf, authority, key.Public(), authorityKey)
	write(".crt", "CERTIFICATE", der, err)
	der, err = x509.MarshalPKCS8PrivateKey(key)
	write(".key", "PRIVATE KEY", der, err)
}
