package scheduler

import (
	"example.com/bobbin/scheduler/heartbeat"
	"example.com/bobbin/scheduler/model"
)

// The loads whose cluster mean is kept: two to report, and the one that the settings scale by.
const (
	cpuLoad = iota
	memoryLoad
	scalingLoad
	loadKinds
)

type loads struct {
	metrics [loadKinds]heartbeat.Metric
	means   [loadKinds]heartbeat.Mean
	rule    heartbeat.Rule
}

func (n *node) sample() heartbeat.Sample {
	return heartbeat.Sample{Utilization: &n.utilization, Capacity: &n.capacity, Allocated: &n.allocated}
}

// measure brings a node's part in the cluster's means up to date.
func (s *Scheduler) measure(n *node) {
	for kind := range loadKinds {
		s.measureKind(n, kind)
	}
}

func (s *Scheduler) measureKind(n *node, kind int) {
	var term heartbeat.Term
	if n.running() {
		term = heartbeat.TermOf(s.loads.metrics[kind], n.sample())
	}
	s.loads.means[kind].Replace(&n.terms[kind], term)
}

// reportUtilization keeps the earlier value of whatever this report leaves out.
func (s *Scheduler) reportUtilization(n *node, report *model.Utilization) {
	if report.CPU != nil {
		n.utilization.CPU = report.CPU
	}
	if report.Memory != nil {
		n.utilization.Memory = report.Memory
	}
	if report.Custom != nil {
		n.utilization.Custom = report.Custom
	}
	s.measure(n)
}

// interval is how long the node should wait before its next heartbeat.
func (s *Scheduler) interval(n *node) int64 {
	load, _, reported := s.loads.metrics[scalingLoad].Load(n.sample())
	mean, known := s.loads.means[scalingLoad].Value()
	if !s.settings.Heartbeat.Scaling || !reported || !known {
		return s.loads.rule.IntervalMS
	}
	return s.loads.rule.Interval(load, mean)
}

func (s *Scheduler) setMetrics() {
	settings := &s.settings.Heartbeat
	metric, _ := heartbeat.ParseMetric(settings.Metric) // The settings are valid.
	s.loads.metrics = [loadKinds]heartbeat.Metric{cpuLoad: heartbeat.CPU{}, memoryLoad: heartbeat.Memory{}, scalingLoad: metric}
	shortest, longest := settings.Bounds()
	s.loads.rule = heartbeat.Rule{
		IntervalMS: settings.IntervalMS, MinMS: shortest, MaxMS: longest, Speedup: settings.SpeedupFactor, Slowdown: settings.SlowdownFactor,
	}
}
