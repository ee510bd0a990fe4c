package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"example.com/bobbin/openapi"
	"example.com/bobbin/openapi/client"
)

func newSetAppCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "set APP...",
		Short:   "Change the priority or the queue of apps",
		Example: "  bobbin apps set a-k3x9q2-1 --priority 10\n  bobbin apps set a-k3x9q2-1 --queue root.urgent",
		Args:    needs("APP..."),
	}
	r := remoteFlags(cmd)
	priority := cmd.Flags().Int64("priority", 0, "the new priority; higher goes first")
	queue := cmd.Flags().StringP("queue", "q", "", "the queue to move to")
	cmd.MarkFlagsOneRequired("priority", "queue")
	r.completeArguments(cmd, liveApps)
	completeFlag(cmd, "queue", r.completes(leafQueues))
	return r.calls(cmd, func(api *client.Client, ids []string) error {
		var patch openapi.AppPatch
		if cmd.Flags().Changed("priority") {
			patch.Priority = priority
		}
		if cmd.Flags().Changed("queue") {
			patch.Queue = queue
		}
		return forEach(cmd, r, ids,
			func(id string) (*openapi.App, error) { return api.UpdateApp(cmd.Context(), id, patch) },
			func(app *openapi.App) string {
				return fmt.Sprintf("%s is in %s with priority %d", app.ID, app.Queue, app.Priority)
			})
	})
}
