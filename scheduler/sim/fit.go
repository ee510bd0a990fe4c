package sim

import (
	"fmt"
	"slices"

	"example.com/bobbin/scheduler/resource"
)

// shape counts a cluster's nodes of one size in one partition.
type shape struct {
	size      resource.Vector
	partition string
	count     int64
}

func (c *cluster) addShape(n *node) {
	place := slices.IndexFunc(c.shapes, func(s shape) bool { return s.size == n.size && s.partition == n.Partition })
	if place < 0 {
		place, c.shapes = len(c.shapes), append(c.shapes, shape{size: n.size, partition: n.Partition})
	}
	c.shapes[place].count++
}

// tooLarge says why the empty cluster could not hold a job, if it could not. The core would keep
// such a job in case nodes join; none do here, and a trace's worth of them would fill its queue.
func (c *cluster) tooLarge(j *Job) string {
	if j.Master != nil && !c.holds(j.Master.Resources, j.Master.Partition, 1) {
		return "no node is large enough for its master"
	}
	for i := range j.Tasks {
		switch task := &j.Tasks[i]; {
		case !c.holds(task.Resources, task.Partition, 1):
			return "no node is large enough for its containers"
		case task.Gang && !c.holds(task.Resources, task.Partition, task.Count):
			return fmt.Sprintf("the nodes cannot hold its gang of %d at once", task.Count)
		}
	}
	return ""
}

func (c *cluster) holds(resources resource.Map, partition string, count int64) bool {
	size := c.names.Vector(resources)
	for i := 0; i < len(c.shapes) && count > 0; i++ {
		if s := &c.shapes[i]; s.partition == partition {
			count -= min(size.CountIn(&s.size), count) * s.count
		}
	}
	return count <= 0
}
