package yarn

import (
	"maps"
	"math"
	"slices"

	"example.com/bobbin/scheduler/config/yarnconf"
	"example.com/bobbin/scheduler/resource"
)

// Resource is an amount of every resource.
type Resource struct {
	// In MB.
	Memory               int64                `json:"memory"`
	VCores               int64                `json:"vCores"`
	ResourceInformations ResourceInformations `json:"resourceInformations"`
} // @name YarnResource

// ResourceInformations lists each resource by name.
type ResourceInformations struct {
	ResourceInformation []ResourceInformation `json:"resourceInformation"`
} // @name YarnResourceInformations

// ResourceInformation is an amount of one resource.
type ResourceInformation struct {
	Name              string   `json:"name" example:"memory-mb"`
	Value             int64    `json:"value"`
	Units             string   `json:"units" example:"Mi"`
	ResourceType      string   `json:"resourceType" example:"COUNTABLE"`
	MinimumAllocation int64    `json:"minimumAllocation"`
	MaximumAllocation int64    `json:"maximumAllocation"`
	Attributes        struct{} `json:"attributes"`
} // @name YarnResourceInformation

// units names the unit of each resource that is not a plain count.
var units = map[string]string{resource.MemoryName: "Mi"}

func memory(m resource.Map) int64 { return m[resource.MemoryName] }
func vcores(m resource.Map) int64 { return m[resource.VcoresName] }

func resourceOf(m resource.Map) Resource {
	names := resource.NewNames(nil)
	for _, name := range slices.Sorted(maps.Keys(m)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	list := make([]ResourceInformation, len(names))
	for i, name := range names {
		list[i] = ResourceInformation{
			Name: yarnconf.YARNResource(name), Value: m[name], Units: units[name], ResourceType: "COUNTABLE", MaximumAllocation: math.MaxInt64,
		}
	}
	return Resource{memory(m), vcores(m), ResourceInformations{list}}
}

// combine returns a + factor × b, and nothing below 0.
func combine(a resource.Map, factor float64, b resource.Map) resource.Map {
	sum := resource.Map{}
	maps.Copy(sum, a)
	for name, amount := range b {
		sum[name] = max(sum[name]+int64(factor*float64(amount)), 0)
	}
	return sum
}

// percent is 0 where the whole is.
func percent(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return math.Round(part/whole*1e8) / 1e6
}

// dominantPercent is the largest part of the whole that is used of any one resource.
func dominantPercent(used, whole resource.Map) (most float64) {
	for name, amount := range used {
		most = max(most, percent(float64(amount), float64(whole[name])))
	}
	return most
}

// part returns a fraction of a whole, rounded.
func part(fraction float64, whole int64) int64 { return int64(math.Round(fraction * float64(whole))) }
