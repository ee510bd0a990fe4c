package config

import (
	"maps"
	"math"
	"slices"

	"example.com/bobbin/scheduler/resource"
)

// Percentages may miss 100 by this much, as three of 33.3 do.
const percentTolerance = 0.5

func (v *validator) shares(field string, own *Share, partitions map[string]Share) {
	v.share(field, own)
	for _, name := range slices.Sorted(maps.Keys(partitions)) {
		at, share := field+".partitions."+name, partitions[name]
		if err := CheckID(name); err != nil {
			v.add(at, "a partition's name %v", err)
		}
		if v.partitions[name] = true; len(v.partitions) > MaxPartitions {
			v.add(at, "queues may name only %d partitions", MaxPartitions)
		}
		v.share(at, &share)
	}
}

func (v *validator) share(field string, s *Share) {
	if s.Weight != nil && s.Claim() != ClaimWeight || s.Capacity != nil && s.Guaranteed != nil {
		v.add(field+"."+s.Claim(), "set only one of weight, capacity and guaranteed")
	}
	if s.Weight != nil {
		v.number(field+".weight", *s.Weight, maxNumber)
	}
	if s.Capacity != nil {
		v.number(field+".capacity", *s.Capacity, 100)
	}
	if s.MaxCapacity != nil {
		v.number(field+".max_capacity", *s.MaxCapacity, 100)
		if len(s.Maximum) > 0 {
			v.add(field+".maximum", "set only one of max_capacity and maximum")
		}
	}
	if s.Guaranteed != nil || s.Maximum != nil {
		v.amounts(field+".guaranteed", s.Guaranteed)
		v.amounts(field+".maximum", s.Maximum)
		v.within(field+".guaranteed", s.Guaranteed, "maximum", s.Maximum)
	}
}

// siblings checks that a parent's children divide it properly, in each partition that one names.
func (v *validator) siblings(field, path string, parent *Queue) {
	named := map[string]Share{}
	for i := range parent.Queues {
		maps.Copy(named, parent.Queues[i].Partitions)
	}
	if parent.AutoCreate != nil {
		maps.Copy(named, parent.AutoCreate.Partitions)
	}
	v.division(field, path, parent, "")
	for _, partition := range slices.Sorted(maps.Keys(named)) {
		v.division(field, path+" in partition "+partition, parent, partition)
	}
}

func (v *validator) division(field, where string, parent *Queue, partition string) {
	var claim, first string
	var weights, percent float64
	guaranteed := resource.Map{}
	agrees := func(name string, share Share) bool {
		if claim == "" {
			claim, first = share.Claim(), name
		}
		if share.Claim() != claim {
			v.add(field, "the queues under %s must all use one of weight, capacity and guaranteed, but %s has %s and %s has %s (with none, a queue has weight 1)",
				where, first, claim, name, share.Claim())
		} else if claim == ClaimWeight {
			weights += *share.orWeightOne().Weight
		}
		return share.Claim() == claim
	}
	for i := range parent.Queues {
		q := &parent.Queues[i]
		share := q.ShareIn(partition)
		if !agrees(q.Name, share) {
			return
		}
		if share.Capacity != nil {
			percent += *share.Capacity
		}
		for name, amount := range share.Guaranteed {
			guaranteed[name] += amount
		}
	}
	template := parent.AutoCreate
	if template != nil && !agrees("auto_create", new(template.Queue("")).ShareIn(partition)) {
		return
	}
	percent = math.Round(percent*1e6) / 1e6
	switch {
	case claim == ClaimWeight && weights == 0:
		v.add(field, "the queues under %s all have weight 0; at least one needs more", where)
	case claim == ClaimCapacity && (percent > 100+percentTolerance || percent < 100-percentTolerance && template == nil):
		v.add(field, "the capacities under %s sum to %v, not 100", where, percent)
	case claim == ClaimGuaranteed:
		v.within(field, guaranteed, "what is guaranteed to their parent, "+where, parent.ShareIn(partition).Guaranteed)
	}
}
