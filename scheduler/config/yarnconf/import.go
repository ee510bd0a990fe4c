// Package yarnconf turns the XML files of YARN's Capacity Scheduler into Bobbin's settings, and
// says what it could not carry over. It does no I/O of its own, and imports config, model and
// resource from Bobbin. It is not an API.
package yarnconf

import (
	"fmt"
	"slices"

	"example.com/bobbin/scheduler/config"
)

// The prefixes of YARN's properties.
const (
	capacityPrefix   = "yarn.scheduler.capacity."
	managerPrefix    = "yarn.resourcemanager."
	preemptionPrefix = managerPrefix + "monitor.capacity.preemption."
	generatorPrefix  = "yarn.federation.gpg.policy.generator."
	rootQueues       = capacityPrefix + "root.queues"
)

type importer struct {
	*properties
	settings config.Settings
	// remarks are the notes that concern no property in the files.
	remarks []string
	// knownGlobal and knownOfQueue hold the names that were looked for, to recognise typos by.
	knownGlobal, knownOfQueue map[string]bool
	queues                    map[string]*queue
	labels                    []string
	aclsEnabled               bool
	// userWeights counts the weights that leaves have inherited.
	userWeights int
}

// Import reads capacity-scheduler.xml, yarn-site.xml or both, in any order. Where a property is
// absent, YARN's default applies. It returns valid settings, and a line for each thing that will
// not act as it did in YARN. Those and the error may hold any of a file's characters. getenv serves
// ${env.NAME}.
func Import(files []File, getenv func(string) (string, bool)) (config.Settings, []string, error) {
	all, err := merge(files)
	if err != nil {
		return config.Settings{}, nil, err
	}
	all.getenv = getenv
	im := convert(all)
	if im.err != nil {
		return config.Settings{}, nil, im.err
	}
	notes := im.report()
	if err := im.settings.Validate(); err != nil {
		return config.Settings{}, notes, fmt.Errorf("the imported settings are not valid: %w", err)
	}
	return im.settings, notes, nil
}

func convert(all *properties) *importer {
	im := &importer{
		properties: all, settings: config.Default(),
		knownGlobal: map[string]bool{}, knownOfQueue: map[string]bool{}, queues: map[string]*queue{},
	}
	im.cluster()
	im.tree()
	im.mappings()
	return im
}

// merge lays the file that lists the queues over the others, as YARN lays capacity-scheduler.xml
// over yarn-site.xml.
func merge(files []File) (*properties, error) {
	var site, scheduler []*element
	for _, file := range files {
		top, err := readXML(file)
		if err != nil {
			return nil, err
		}
		if listsQueues(top) {
			scheduler = append(scheduler, top)
		} else {
			site = append(site, top)
		}
	}
	all := &properties{byName: map[string]*property{}}
	for _, top := range slices.Concat(site, scheduler) {
		all.add(top)
	}
	return all, nil
}

func listsQueues(e *element) bool {
	return trimmedName(e) == rootQueues || slices.ContainsFunc(e.children, listsQueues)
}

// get reads a property that belongs to no queue.
func (im *importer) get(name string) value {
	im.knownGlobal[name] = true
	return im.read(name)
}

func (im *importer) remark(format string, args ...any) {
	im.remarks = append(im.remarks, fmt.Sprintf(format, args...))
}

// refuse ends the import for a cause that is no single value.
func (im *importer) refuse(format string, args ...any) {
	if im.err == nil {
		im.err = fmt.Errorf(format, args...)
	}
}
