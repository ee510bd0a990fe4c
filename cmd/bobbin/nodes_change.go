package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"example.com/bobbin/cmd/internal/units"
	"example.com/bobbin/openapi"
	"example.com/bobbin/openapi/client"
)

const drainPoll = 500 * time.Millisecond

// nodeCommand builds a command that acts on each node that it is given.
func nodeCommand(name, short, example string) (*cobra.Command, *remote) {
	cmd := &cobra.Command{Use: name + " NODE...", Short: short, Example: example, Args: needs("NODE...")}
	r := remoteFlags(cmd)
	r.completeArguments(cmd, allNodes)
	return cmd, r
}

func nodeLine(node *openapi.Node) string {
	if node.State == openapi.NodeDraining {
		return fmt.Sprintf("%s is draining; containers left: %d", node.ID, node.Containers)
	}
	return node.ID + " is " + node.State
}

func newDrainCommand() *cobra.Command {
	cmd, r := nodeCommand("drain", "Give nodes no new work", `  bobbin nodes drain n1 n2 --reason "kernel upgrade"
  bobbin nodes drain n1 --timeout 10m --wait`)
	var spec openapi.DrainSpec
	var timeout units.Duration
	cmd.Flags().StringVar(&spec.Reason, "reason", "", "a note for other operators")
	cmd.Flags().Var(&timeout, "timeout", "preempt what still runs after this long (default: never)")
	wait := cmd.Flags().Bool("wait", false, "return only when the nodes are empty")
	return r.calls(cmd, func(api *client.Client, ids []string) error {
		if cmd.Flags().Changed("timeout") {
			spec.TimeoutMS = new(timeout.MS())
		}
		ctx := cmd.Context()
		// Every node starts to drain before any is waited for.
		nodes, failures := map[string]*openapi.Node{}, map[string]error{}
		for _, id := range ids {
			nodes[id], failures[id] = api.DrainNode(ctx, id, spec)
		}
		return forEach(cmd, r, ids, func(id string) (*openapi.Node, error) {
			if *wait && failures[id] == nil {
				return awaitDrained(ctx, api, nodes[id])
			}
			return nodes[id], failures[id]
		}, nodeLine)
	})
}

func awaitDrained(ctx context.Context, api *client.Client, node *openapi.Node) (_ *openapi.Node, err error) {
	for node.Containers > 0 {
		if node.Drain == nil {
			return nil, fmt.Errorf("%s was resumed before it was empty", node.ID)
		}
		time.Sleep(drainPoll)
		if node, err = api.Node(ctx, node.ID); err != nil {
			return nil, err
		}
	}
	return node, nil
}

func newResumeCommand() *cobra.Command {
	cmd, r := nodeCommand("resume", "Let drained nodes take work again", "  bobbin nodes resume n1 n2")
	return r.calls(cmd, func(api *client.Client, ids []string) error {
		return forEach(cmd, r, ids, func(id string) (*openapi.Node, error) { return api.ResumeNode(cmd.Context(), id) }, nodeLine)
	})
}

func newRemoveNodeCommand() *cobra.Command {
	cmd, r := nodeCommand("remove", "Forget nodes; what they still run is lost", "  bobbin nodes drain n1 --wait && bobbin nodes remove n1")
	type removal struct {
		ID string `json:"id"`
	}
	return r.calls(cmd, func(api *client.Client, ids []string) error {
		return forEach(cmd, r, ids,
			func(id string) (*removal, error) { return &removal{id}, api.DeleteNode(cmd.Context(), id) },
			func(node *removal) string { return node.ID + " was removed" })
	})
}
