package wire

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"example.com/bobbin/openapi"
	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

const maxCustomLoads = 64

// NodeSpec checks a registration and fills in its defaults.
func NodeSpec(in *openapi.NodeSpec) (model.NodeSpec, error) {
	var c Checker
	c.ID("id", in.ID)
	if in.Resources == nil {
		c.Fail("resources", `is required; for example {"memory_mb": 8192, "vcores": 4}`)
	}
	c.Resources("resources", in.Resources)
	c.Text("rack", in.Rack, MaxWord)
	c.Partition("partition", in.Partition)
	c.Text("address", in.Address, MaxLine)
	if strings.Contains(in.Address, ",") {
		c.Fail("address", "must be one address, with no comma")
	}
	c.labels("labels", in.Labels)
	features := c.features("features", in.Features)
	if in.HadoopAddress != "" || slices.Contains(features, model.FeatureHadoop) {
		c.HostPort("hadoop_address", in.HadoopAddress)
	}
	return model.NodeSpec{
		ID: in.ID, Rack: cmp.Or(in.Rack, model.DefaultRack), Partition: in.Partition, Address: in.Address,
		Resources: resource.Map(in.Resources), Labels: in.Labels, Features: features, HadoopAddress: in.HadoopAddress,
	}, c.Err()
}

// Partition checks the name of a partition, which is empty for the default one.
func (c *Checker) Partition(field, name string) {
	if name != "" {
		c.ID(field, name)
	}
}

// DrainOrder checks an order to drain.
func DrainOrder(in *openapi.DrainSpec) (model.DrainOrder, error) {
	var c Checker
	c.Duration("timeout_ms", valueOr(in.TimeoutMS, 0))
	c.Text("reason", in.Reason, MaxLine)
	order := model.DrainOrder{Reason: in.Reason, At: c.moment("at", in.At), TimeoutMS: in.TimeoutMS}
	return order, c.Err()
}

// heartbeats is a pool, since collecting garbage is what delays the heartbeats of a large cluster.
var heartbeats = sync.Pool{New: func() any { return new(openapi.Heartbeat) }}

// Heartbeat decodes and checks a node's report, and returns it with its wait_ms. Text that comes
// from the node's programs is cleaned instead of refused, since the node would repeat it for ever.
func Heartbeat(nodeID string, body []byte) (beat model.Heartbeat, waitMS int64, err error) {
	in := heartbeats.Get().(*openapi.Heartbeat)
	defer heartbeats.Put(in)
	*in = openapi.Heartbeat{}
	if err := decode(body, in, true); err != nil {
		return beat, 0, err
	}
	var c Checker
	c.Range("incarnation", valueOr(in.Incarnation, 0), 0, math.MaxInt64)
	c.Range("seq", valueOr(in.Seq, 0), 0, math.MaxInt64)
	c.Duration("wait_ms", in.WaitMS)
	c.utilization(&in.Utilization)
	c.Words("running", in.Running)
	c.Each("completed", len(in.Completed), func(i int) { c.Required("id", in.Completed[i].ID, MaxWord) })
	c.Each("used", len(in.Used), func(i int) {
		c.Required("id", in.Used[i].ID, MaxWord)
		c.Range("used.peak_memory_mb", in.Used[i].Used.PeakMemoryMB, 0, resource.MaxValue)
		c.Range("used.cpu_ms", in.Used[i].Used.CPUMS, 0, math.MaxInt64)
	})
	if err := c.Err(); err != nil {
		return beat, 0, err
	}
	beat = model.Heartbeat{
		NodeID: nodeID, Incarnation: in.Incarnation, Seq: in.Seq, Healthy: in.Healthy,
		Utilization: model.Utilization(in.Utilization), Running: in.Running, Signalled: in.Signalled,
		Used: Convert(in.Used, func(each *openapi.ContainerUsed) model.ContainerUsed {
			return model.ContainerUsed{ID: each.ID, Used: model.Used(each.Used)}
		}),
		Completed: Convert(in.Completed, func(done *openapi.Completion) model.Completion {
			return model.Completion{
				ID: done.ID, ExitCode: done.ExitCode,
				Reason: CleanText(done.Reason, MaxWord), Diagnostics: CleanText(done.Diagnostics, MaxText),
				Written: model.OutputSizes{Stdout: max(done.StdoutBytes, 0), Stderr: max(done.StderrBytes, 0)},
			}
		}),
	}
	if in.HealthReport != nil {
		beat.HealthReport = new(CleanText(*in.HealthReport, MaxText))
		beat.AgentStopped = *in.HealthReport == openapi.ReportAgentStopped
	}
	return beat, in.WaitMS, nil
}

func (c *Checker) utilization(in *openapi.Utilization) {
	c.fraction("utilization.cpu", valueOr(in.CPU, 0))
	c.fraction("utilization.memory", valueOr(in.Memory, 0))
	if !c.AtMost("utilization.custom", len(in.Custom), maxCustomLoads) {
		return
	}
	eachFault(in.Custom, func(name string, load float64) bool {
		return config.CheckID(name) != nil || load < 0 || load > 1
	}, func(name string) {
		field := "utilization.custom." + CleanText(name, maxQuoted)
		c.ID(field, name)
		c.fraction(field, in.Custom[name])
	})
}

func (c *Checker) fraction(field string, value float64) {
	if value < 0 || value > 1 {
		c.Fail(field, "must be a fraction from 0 to 1, not %v", value)
	}
}
