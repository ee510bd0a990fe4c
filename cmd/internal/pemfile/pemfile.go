// Package pemfile reads files of certificates and keys. It imports nothing from Bobbin.
package pemfile

import (
	"bytes"
	"crypto/x509"
	"fmt"
	"os"
)

// Read drops a byte-order mark, behind which the first block would be passed over.
func Read(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	return bytes.TrimPrefix(text, []byte("\ufeff")), err
}

// Roots returns the certificates to trust. With no path it returns nil, which stands for the system's.
func Roots(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	text, err := Read(path)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return roots, nil
}
