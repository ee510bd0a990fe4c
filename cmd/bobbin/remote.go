package main

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"example.com/bobbin/openapi/client"
)

// How long a command keeps trying: a lone server may be just starting, and a standby needs time to take over.
const (
	patienceAlone    = 2 * time.Second
	patienceFailover = 30 * time.Second
)

// remote holds the flags of a command that calls a server.
type remote struct {
	config client.Config
	format
}

// connectFlags gives cmd --server, --token and --ca-file.
func connectFlags(cmd *cobra.Command) *remote {
	r := new(remote)
	flags := cmd.Flags()
	flags.StringVar(&r.config.Server, "server", client.DefaultServer, "the server's `URL`, or several with commas between")
	flags.StringVar(&r.config.Token, "token", "", "the access `token`")
	flags.StringVar(&r.config.CAFile, "ca-file", "", "a PEM `file` of the certificates to trust for https")
	return r
}

// remoteFlags gives cmd the flags of connectFlags, and --json.
func remoteFlags(cmd *cobra.Command) *remote {
	r := connectFlags(cmd)
	r.addJSONFlag(cmd)
	return r
}

// client connects with the patience of a person at a terminal. A daemon calls client.New(r.config).
func (r *remote) client() (*client.Client, error) {
	config := r.config
	config.RetryFor = patienceAlone
	if strings.Contains(config.Server, ",") {
		config.RetryFor = patienceFailover
	}
	return client.New(config)
}

// calls makes action the body of cmd.
func (r *remote) calls(cmd *cobra.Command, action func(api *client.Client, args []string) error) *cobra.Command {
	return r.mayCall(cmd, func(args []string) error {
		api, err := r.client()
		if err != nil {
			return err
		}
		return action(api, args)
	})
}

// mayCall is calls for a command that also works without a server, and so connects by itself.
func (r *remote) mayCall(cmd *cobra.Command, action func(args []string) error) *cobra.Command {
	cmd.RunE = func(_ *cobra.Command, args []string) error { return r.advise(action(args)) }
	return cmd
}

// advise adds the likely remedy to the errors that a new user meets first.
func (r *remote) advise(err error) error {
	_, untrusted := errors.AsType[x509.UnknownAuthorityError](err)
	switch {
	case untrusted:
		return fmt.Errorf("%w\nname the certificate to trust with --ca-file or BOBBIN_CA_FILE", err)
	case errors.Is(err, syscall.ECONNREFUSED) && r.config.Server == client.DefaultServer:
		return fmt.Errorf("%w\nstart a server with `bobbin serve --agent`, or name one with --server or BOBBIN_SERVER", err)
	case client.StatusOf(err) == http.StatusUnauthorized && r.config.Token == "":
		return fmt.Errorf("%w\ngive a token with --token or BOBBIN_TOKEN", err)
	}
	return err
}

// typedRemote reports whether the command line itself, not the environment, speaks of a server.
func typedRemote(cmd *cobra.Command) bool {
	flags := cmd.Flags()
	return flags.Changed("server") || flags.Changed("token") || flags.Changed("ca-file")
}

// refuseEmptyServer keeps an unset shell variable from standing for the default server.
func refuseEmptyServer(cmd *cobra.Command) error {
	if flag := cmd.Flags().Lookup("server"); flag != nil && flag.Changed && flag.Value.String() == "" {
		return errors.New("--server needs a URL")
	}
	return nil
}
