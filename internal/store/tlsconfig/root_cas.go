// Package tlsconfig reads the CA certificates that a store's URL references.
package tlsconfig

import (
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

// ReadRootCAs reads file, a URL's ca_file. If file is empty it returns nil, which selects the system's CAs.
func ReadRootCAs(file string, usesTLS bool) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil
	}
	if !usesTLS {
		return nil, errors.New("ca_file requires TLS: start the URL with rediss:// or kafkas://")
	}
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("reading ca_file: %w", err)
	}
	rootCAs := x509.NewCertPool()
	if !rootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("ca_file: %s contains no PEM certificate", file)
	}
	return rootCAs, nil
}
