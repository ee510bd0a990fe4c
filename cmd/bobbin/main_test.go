package main

import (
	"testing"

	"example.com/bobbin/scheduler/testkit"
)

func TestEachSubcommandIsMadeAloneWhenItIsNamed(t *testing.T) {
	for name := range subcommands {
		made := newRoot(name, "--help").Commands()
		testkit.Equal(t, []any{len(made), made[0].Name()}, []any{1, name})
	}
	testkit.Equal(t, len(newRoot("help", "run").Commands()), len(subcommands))
}
