// Package client calls a Bobbin server. Its names are an API, and it imports only openapi from
// Bobbin.
//
// A refusal is returned as an *openapi.Problem; see StatusOf and CodeOf. A call is tried again, at
// the next address, only where that cannot make it take effect twice.
package client

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"
)

// DefaultServer is where a server listens unless it is told otherwise.
const DefaultServer = "http://127.0.0.1:8088"

// NoRetry, as Config.RetryFor, makes a call fail once it has tried each address.
const NoRetry time.Duration = -1

const (
	defaultRetryFor = 30 * time.Second
	defaultTimeout  = 30 * time.Second
)

// Config says how to reach a cluster. The zero value reaches DefaultServer.
type Config struct {
	// Server is a URL, or several with commas between them for servers that share one database.
	// A bare host:port means http.
	Server string
	// Token is sent to the addresses in Server, and to no other.
	Token string
	// CAFile names a PEM file of the certificates to trust instead of the system's.
	CAFile string
	// RetryFor is how long a call goes on trying after its first failure. The default is 30 s.
	RetryFor time.Duration
	// Timeout is how long one attempt may take, beyond what it asks the server to wait. The default is 30 s.
	Timeout time.Duration
	// Transport replaces the client's own. It cannot be combined with CAFile.
	Transport http.RoundTripper
}

// Client is safe for concurrent use.
type Client struct {
	servers  []*url.URL
	token    string
	retryFor time.Duration
	timeout  time.Duration
	http     *http.Client
	// current is the position in servers of the address to try first.
	current *atomic.Int64
}

// New checks the configuration. It calls no server.
func New(config Config) (*Client, error) {
	servers, err := parseServers(cmp.Or(config.Server, DefaultServer))
	if err != nil {
		return nil, err
	}
	transport, err := newTransport(config)
	if err != nil {
		return nil, err
	}
	c := &Client{
		servers:  servers,
		token:    strings.TrimSpace(config.Token),
		retryFor: cmp.Or(config.RetryFor, defaultRetryFor),
		timeout:  cmp.Or(config.Timeout, defaultTimeout),
		current:  new(atomic.Int64),
		// No route of the API redirects, and following one could take the token elsewhere.
		http: &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}
	if strings.ContainsFunc(c.token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("the token holds a space, a line break or another character that no token has")
	}
	return c, nil
}

// WithRetryFor returns a client with another Config.RetryFor, which shares this one's connections.
func (c *Client) WithRetryFor(limit time.Duration) *Client {
	other := *c
	other.retryFor = cmp.Or(limit, defaultRetryFor)
	return &other
}

// Servers returns the addresses, in the order given.
func (c *Client) Servers() []string {
	addresses := make([]string, len(c.servers))
	for i, server := range c.servers {
		addresses[i] = server.String()
	}
	return addresses
}

// Close closes idle connections. The client stays usable.
func (c *Client) Close() { c.http.CloseIdleConnections() }

func parseServers(list string) ([]*url.URL, error) {
	var servers []*url.URL
	for address := range strings.SplitSeq(list, ",") {
		if address = strings.TrimSpace(address); address == "" {
			continue
		}
		if strings.Contains(address, "@") {
			return nil, errors.New("a server address cannot hold a user or password; give a token instead")
		}
		full := address
		if !strings.Contains(address, "://") {
			full = "http://" + address
		}
		server, err := url.Parse(strings.TrimRight(full, "/"))
		if err != nil || server.Hostname() == "" || strings.ContainsAny(address, "?#") || (server.Scheme != "http" && server.Scheme != "https") {
			return nil, fmt.Errorf("%q is not a server address; write one like %s", address, DefaultServer)
		}
		servers = append(servers, server)
	}
	if len(servers) == 0 {
		return nil, fmt.Errorf("%q names no server", list)
	}
	return servers, nil
}

func newTransport(config Config) (http.RoundTripper, error) {
	if config.Transport != nil {
		if config.CAFile != "" {
			return nil, errors.New("a CA file cannot be combined with a transport of your own")
		}
		return config.Transport, nil
	}
	transport := &http.Transport{
		Proxy:               tunnelOnly,
		DialContext:         (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     30 * time.Second,
	}
	if config.CAFile == "" {
		return transport, nil
	}
	pem, err := os.ReadFile(config.CAFile)
	if err != nil {
		return nil, fmt.Errorf("reading the CA file: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(bytes.TrimPrefix(pem, []byte("\uFEFF"))) {
		return nil, fmt.Errorf("the CA file %s holds no PEM certificate", config.CAFile)
	}
	transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	return transport, nil
}

// tunnelOnly uses the environment's proxy for https alone, since a proxy could read a token in plain http.
func tunnelOnly(request *http.Request) (*url.URL, error) {
	if request.URL.Scheme != "https" {
		return nil, nil
	}
	return http.ProxyFromEnvironment(request)
}
