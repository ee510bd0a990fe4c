package main

import (
	"io"
	"runtime"

	"github.com/spf13/cobra"
)

type versions struct {
	Version       string `json:"version"`
	Go            string `json:"go"`
	Platform      string `json:"platform"`
	ServerVersion string `json:"server_version,omitempty"`
}

func newVersionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print this program's version and, with --server, the server's",
		Example: "  bobbin version\n  bobbin version --server http://127.0.0.1:8088",
		Args:    cobra.NoArgs,
	}
	r := remoteFlags(cmd)
	return r.mayCall(cmd, func([]string) error {
		found := versions{Version: version, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
		if typedRemote(cmd) {
			api, err := r.client()
			if err != nil {
				return err
			}
			status, err := api.Health(cmd.Context())
			if err != nil {
				return err
			}
			found.ServerVersion = status.Version
		}
		return r.print(cmd, found, func(w io.Writer) error {
			if err := say(w, "bobbin %s (%s, %s)", found.Version, found.Go, found.Platform); err != nil || found.ServerVersion == "" {
				return err
			}
			return say(w, "server %s", found.ServerVersion)
		})
	})
}
