package main

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"example.com/bobbin/cmd/internal/loadgen"
	"example.com/bobbin/cmd/internal/units"
	"example.com/bobbin/openapi/client"
)

// maxBenchSize is far past what one machine can play, and keeps products of sizes from overflowing.
const maxBenchSize = 100_000_000

// benchFlags declares the flags of one scenario, each with its check.
type benchFlags struct {
	cmd     *cobra.Command
	options loadgen.Options
	scale   float64
	format
	// checks run in order, and may complete the values.
	checks []func() error
}

func newBenchFlags(name, short string, scenario loadgen.Scenario) *benchFlags {
	f := new(benchFlags)
	f.cmd = &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return f.run(scenario) },
	}
	flags := f.cmd.Flags()
	flags.Float64Var(&f.scale, "scale", 1, "multiply every size by this `factor`")
	flags.StringVar(&f.options.Dir, "dir", "", "`directory` for the scratch database, on the disk to measure (default: the temporary one)")
	f.addJSONFlag(f.cmd)
	f.checks = append(f.checks, func() error {
		if !(f.scale > 0 && f.scale <= maxBenchSize) {
			return fmt.Errorf("--scale must be above 0 and at most %d", maxBenchSize)
		}
		return nil
	})
	return f
}

// onAnyServer adds --server. BOBBIN_SERVER alone does not count: it usually names a cluster in use.
func (f *benchFlags) onAnyServer() *benchFlags {
	flags, server := f.cmd.Flags(), &f.options.Server
	flags.StringVar(&server.Server, "server", "", "the `URL` of a server to load instead of a scratch one; BOBBIN_SERVER is not used")
	flags.StringVar(&server.Token, "token", "", "an admin's `token` for --server")
	flags.StringVar(&server.CAFile, "ca-file", "", "a PEM `file` of the certificates to trust for https")
	flags.StringVar(&f.options.Queue, "queue", "", "the `queue` for the apps on --server (default: the server's choice)")
	f.cmd.MarkFlagsMutuallyExclusive("server", "dir")
	f.checks = append(f.checks, func() error {
		switch {
		case flags.Changed("server"):
		case typedRemote(f.cmd) || flags.Changed("queue"):
			return errors.New("--token, --ca-file and --queue need --server")
		default:
			*server = client.Config{}
		}
		return nil
	})
	return f
}

func (f *benchFlags) count(value *int, name string, preset, least int, usage string) {
	f.cmd.Flags().IntVar(value, name, preset, usage)
	f.checks = append(f.checks, func() error {
		if *value < least || *value > maxBenchSize {
			return fmt.Errorf("--%s must be from %d to %d", name, least, maxBenchSize)
		}
		return nil
	})
}

// size is a count that --scale multiplies.
func (f *benchFlags) size(value *int, name string, preset, least int, usage string) {
	f.count(value, name, preset, least, usage)
	f.checks = append(f.checks, func() error {
		scaled := math.Ceil(float64(*value) * f.scale)
		if scaled > maxBenchSize {
			return fmt.Errorf("--%s times --scale must be at most %d", name, maxBenchSize)
		}
		*value = int(scaled)
		return nil
	})
}

// stored is the history of a scratch server. A given one has what it has.
func (f *benchFlags) stored(value *int, usage string) {
	f.size(value, "stored", 1_000_000, 0, usage)
	f.cmd.MarkFlagsMutuallyExclusive("server", "stored")
	f.checks = append(f.checks, func() error {
		if f.options.Server.Server != "" {
			*value = 0
		}
		return nil
	})
}

func (f *benchFlags) length(value *time.Duration, name string, preset, least time.Duration, usage string) {
	*value = preset
	f.cmd.Flags().Var((*units.Duration)(value), name, usage)
	f.checks = append(f.checks, func() error {
		if *value < least {
			return fmt.Errorf("--%s must be at least %s", name, least)
		}
		return nil
	})
}
