package main

import (
	"flag"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/bobbin/server/servertest"
)

var keep = flag.Bool("keep", false, "record the new commands and flags, as a release does")

func TestNoReleasedCommandOrFlagVanishes(t *testing.T) {
	servertest.HoldReleased(t, commandLines(newRoot()), *keep)
}

// commandLines has a line for each way to name the command, those below it, and their flags.
func commandLines(cmd *cobra.Command) []string {
	if cmd.Hidden {
		return nil
	}
	path := cmd.CommandPath()
	lines := []string{path}
	for _, alias := range cmd.Aliases {
		lines = append(lines, cmd.Parent().CommandPath()+" "+alias)
	}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		lines = append(lines, path+" --"+f.Name)
		if f.Shorthand != "" {
			lines = append(lines, path+" -"+f.Shorthand+" is --"+f.Name)
		}
	})
	for _, child := range cmd.Commands() {
		lines = append(lines, commandLines(child)...)
	}
	return lines
}
