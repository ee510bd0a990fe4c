package main

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"example.com/bobbin/server"
)

func newServeCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Run the server. It keeps everything in its database, and SIGTERM ends it cleanly.

Listening beyond loopback makes tokens required, as --auth does. If the database has no admin
token, a first one is written to a file that only its owner can read.`,
		Example: `  bobbin serve --agent
  bobbin serve --listen :8088 --db /var/lib/bobbin/bobbin.db --tls-cert cert.pem --tls-key key.pem`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.serve(cmd.Context()) },
	}
	f.add(cmd.Flags())
	return cmd
}

func (f *serveFlags) serve(ctx context.Context) (err error) {
	if err := f.check(); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", f.listen)
	if err != nil {
		return fmt.Errorf("--listen %s: %w", f.listen, err)
	}
	defer listener.Close()
	options, err := f.optionsFor(listener.Addr().(*net.TCPAddr))
	if err != nil {
		return err
	}
	running, err := server.Open(ctx, options)
	if err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	defer func() { err = errors.Join(err, running.Close()) }()
	options.Log.Info("serving", "url", options.URL, "docs", options.URL+"/docs", "tokens", options.Auth, "version", version)
	defer options.Log.Info("stopped")
	if !f.node.enabled {
		return running.Serve(ctx, listener)
	}
	return f.node.runBeside(ctx, running, listener)
}
