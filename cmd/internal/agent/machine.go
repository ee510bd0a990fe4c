package agent

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"runtime"

	"github.com/shirou/gopsutil/v4/mem"

	"example.com/bobbin/openapi"
)

// describeNode fills in what the options leave to the machine.
func (a *Agent) describeNode() error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	memory, err := mem.VirtualMemory()
	if err != nil {
		return fmt.Errorf("cannot read the size of memory: %w", err)
	}
	found, err := findGPUs()
	if err != nil {
		a.Log.Warn("cannot list the GPUs", "error", err)
	}
	if a.gpus, err = newGPUPool(found); err != nil {
		return err
	}
	resources := openapi.Resources{openapi.MemoryMB: int64(memory.Total >> 20), openapi.Vcores: int64(runtime.NumCPU())}
	if len(found) > 0 {
		resources[openapi.GPU] = int64(len(a.gpus.names))
	}
	maps.Copy(resources, a.Node.Resources)
	if resources[openapi.GPU] == 0 {
		// The settings need not declare gpu for a node that offers none.
		delete(resources, openapi.GPU)
	}
	a.Node.ID, a.Node.Address, a.Node.Resources = cmp.Or(a.Node.ID, host), cmp.Or(a.Node.Address, host), resources
	return a.gpus.offer(resources[openapi.GPU])
}
