package yarnconf

import (
	"cmp"
	"slices"
	"strings"

	"example.com/bobbin/scheduler/resource"
)

// yarnNames holds the resources that YARN calls by another name.
var yarnNames = map[string]string{resource.MemoryName: "memory-mb", "gpu": "yarn.io/gpu", "fpga": "yarn.io/fpga"}

// YARNResource gives YARN's name for one of Bobbin's resources.
func YARNResource(name string) string { return cmp.Or(yarnNames[name], name) }

// BobbinResource gives Bobbin's name for one of YARN's resources.
func BobbinResource(yarnName string) string {
	if yarnName == "memory" || yarnName == yarnNames[resource.MemoryName] {
		return resource.MemoryName
	}
	return strings.TrimPrefix(yarnName, "yarn.io/")
}

// declareResource returns Bobbin's name for one of YARN's resources, and adds it to the settings.
// It stops adding once there are too many, which validation then refuses.
func (im *importer) declareResource(yarnName string) string {
	name, declared := BobbinResource(yarnName), im.settings.Resources
	if len(declared) < resource.MaxKinds && !slices.Contains(resource.NewNames(declared), name) {
		im.settings.Resources = append(declared, name)
	}
	return name
}
