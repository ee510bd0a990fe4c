// Command bobbin is the server, the node agent and the command line of a Bobbin cluster.
//
// Each subcommand has a file of its name. Its cmd.Context() ends at the first SIGINT or SIGTERM; a
// second signal ends the process. It is not an API.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/bobbin/cmd/internal/agent/keeper"
	"example.com/bobbin/cmd/internal/cli/command"
	"example.com/bobbin/cmd/internal/cli/table"
)

// version is stamped by the linker: -ldflags "-X main.version=v1.2.3".
var version = "dev"

var subcommands = map[string]func() *cobra.Command{
	"serve": newServeCommand, "agent": newAgentCommand, keeper.Subcommand: newKeeperCommand,
	"run": newRunCommand, "apps": newAppsCommand, "explain": newExplainCommand, "logs": newLogsCommand,
	"exec": newExecCommand, "kill": newKillCommand, "wait": newWaitCommand, "retry": newRetryCommand,
	"hold": newHoldCommand, "release": newReleaseCommand, "status": newStatusCommand, "nodes": newNodesCommand,
	"queues": newQueuesCommand, "weights": newWeightsCommand, "usage": newUsageCommand, "events": newEventsCommand,
	"login": newLoginCommand, "logout": newLogoutCommand, "whoami": newWhoamiCommand, "config": newConfigCommand,
	"token": newTokenCommand, "backup": newBackupCommand, "copy": newCopyCommand, "hadoop-conf": newHadoopConfCommand,
	"sim": newSimCommand, "bench": newBenchCommand, "version": newVersionCommand,
}

// newRoot has only the subcommand that args begin with, if they do, since making them all is a tenth of a command's start.
func newRoot(args ...string) *cobra.Command {
	root := &cobra.Command{
		Use:   "bobbin",
		Short: "Share a cluster's machines among queues, users and apps",
		Example: `  bobbin serve --agent
  bobbin run -n 8 -- ./task`,
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			return errors.Join(command.ReadEnvironment(cmd), command.RefuseEmptyServer(cmd))
		},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	if len(args) > 0 && subcommands[args[0]] != nil {
		root.AddCommand(subcommands[args[0]]())
	} else {
		for _, newCommand := range subcommands {
			root.AddCommand(newCommand())
		}
	}
	command.DescribeEnvironment(root)
	return root
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	err := newRoot(os.Args[1:]...).ExecuteContext(ctx)
	if status, ok := errors.AsType[command.ExitStatus](err); ok {
		os.Exit(int(status))
	}
	if err == nil {
		return
	}
	message, status := strings.TrimSpace(err.Error()), command.ExitStatus(1)
	if ctx.Err() != nil {
		message, status = strings.ReplaceAll(message, context.Canceled.Error(), "interrupted"), command.ExitInterrupted
	}
	fmt.Fprintln(os.Stderr, "bobbin:", table.CleanExcept(message, "\n\t"))
	os.Exit(int(status))
}
