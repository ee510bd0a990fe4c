package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	visibleDevices = "CUDA_VISIBLE_DEVICES"
	deviceOrder    = "CUDA_DEVICE_ORDER"
	// smiTimeout allows for a driver that has to wake every GPU.
	smiTimeout = 30 * time.Second
	// maxUnseenGPUs bounds the GPUs that --resources may declare where none is found.
	maxUnseenGPUs = 4096
)

// gpuPool hands out GPUs by the names that CUDA_VISIBLE_DEVICES takes.
type gpuPool struct {
	names []string
	// order is the CUDA_DEVICE_ORDER under which the names mean what they do to the agent.
	order string
	// guarded says that the machine has GPUs, offered or not, which a container must not wander onto.
	guarded bool
}

type gpu struct{ index, uuid string }

// findGPUs asks nvidia-smi. A machine without that program has none.
func findGPUs() ([]gpu, error) {
	ctx, cancel := context.WithTimeout(context.Background(), smiTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "nvidia-smi", "--query-gpu=index,uuid", "--format=csv,noheader")
	cmd.WaitDelay = time.Second
	text, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("nvidia-smi: %w: %.200s", err, strings.TrimSpace(string(text)))
	}
	var found []gpu
	for line := range strings.Lines(string(text)) {
		// Warnings share the output with the rows.
		index, uuid, _ := strings.Cut(line, ",")
		if number, err := strconv.Atoi(strings.TrimSpace(index)); err == nil {
			found = append(found, gpu{strconv.Itoa(number), strings.TrimSpace(uuid)})
		}
	}
	return found, nil
}

// newGPUPool offers the GPUs that were found, as far as the agent's own CUDA_VISIBLE_DEVICES shows them.
func newGPUPool(found []gpu) (gpuPool, error) {
	pool := gpuPool{guarded: len(found) > 0}
	visible, restricted := os.LookupEnv(visibleDevices)
	if !restricted {
		// This is how nvidia-smi numbers them. CUDA's own default puts the fastest first.
		pool.order = "PCI_BUS_ID"
		for _, each := range found {
			pool.names = append(pool.names, each.index)
		}
		return pool, nil
	}
	pool.order, pool.guarded = os.Getenv(deviceOrder), true
	var seen []string
	for name := range strings.SplitSeq(visible, ",") {
		name = strings.TrimSpace(name)
		at := slices.IndexFunc(found, func(each gpu) bool {
			return name == each.index || strings.HasPrefix(name, "GPU-") && strings.HasPrefix(each.uuid, name)
		})
		device := name
		if at >= 0 {
			device = found[at].index
		} else if !strings.HasPrefix(name, "MIG-") && (len(found) > 0 || !looksLikeGPU(name)) {
			// CUDA, too, stops at the first name that it does not know, such as -1.
			break
		}
		if slices.Contains(seen, device) {
			return pool, fmt.Errorf("%s=%s names GPU %s twice", visibleDevices, visible, device)
		}
		seen, pool.names = append(seen, device), append(pool.names, name)
	}
	return pool, nil
}

func looksLikeGPU(name string) bool {
	_, err := strconv.ParseUint(name, 10, 16)
	return err == nil || strings.HasPrefix(name, "GPU-")
}

// offer narrows the pool to count GPUs. Where nothing is known of any, it takes the count on trust.
func (p *gpuPool) offer(count int64) error {
	if !p.guarded && count <= maxUnseenGPUs {
		for i := range count {
			p.names = append(p.names, strconv.FormatInt(i, 10))
		}
		p.guarded = count > 0
	}
	if count > int64(len(p.names)) {
		return fmt.Errorf("--resources has gpu=%d, but nvidia-smi and %s show %d", count, visibleDevices, len(p.names))
	}
	p.names = p.names[:count]
	return nil
}

// pick returns count GPUs that none of the tasks holds. A task holds its GPUs until it ends.
func (p *gpuPool) pick(count int64, tasks map[string]*task) ([]string, error) {
	if count == 0 {
		return nil, nil
	}
	held := map[string]bool{}
	for _, t := range tasks {
		for _, name := range t.gpus {
			held[name] = held[name] || t.exit == nil
		}
	}
	free := slices.DeleteFunc(slices.Clone(p.names), func(name string) bool { return held[name] })
	if int64(len(free)) < count {
		return nil, fmt.Errorf("it needs %d GPUs, and this node has %d free", count, len(free))
	}
	return free[:count], nil
}

// expose shows a container its GPUs and no other, whatever its request's variables say.
func (p *gpuPool) expose(names []string, env map[string]string) {
	if !p.guarded {
		return
	}
	env[visibleDevices] = strings.Join(names, ",")
	delete(env, deviceOrder)
	if p.order != "" {
		env[deviceOrder] = p.order
	}
}
