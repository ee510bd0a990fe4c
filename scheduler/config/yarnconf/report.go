package yarnconf

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/bobbin/scheduler/config"
)

const notCarried = "not carried over: "

// templatePrefixes stand between a queue's path and a property of the queues that it creates.
var templatePrefixes = []string{"leaf-queue-template.", newAuto + "leaf-template.", newAuto + "template."}

// reporter explains the properties that nothing has read.
type reporter struct {
	im *importer
	// global and ofQueue are the names that a typo may have meant.
	global, ofQueue []string
	// effort is what remains of maxEffort.
	effort int
}

// maxEffort bounds the pairs of letters compared in the search for what typos meant. It is enough
// for several hundred of them; later ones are reported without a guess.
const maxEffort = 200_000_000

// report lists the remarks, then the notes on properties in the order of the files, and last the
// properties that have nothing to do with scheduling.
func (im *importer) report() []string {
	r := &reporter{im, candidates(im.knownGlobal, globalOmissions), candidates(im.knownOfQueue, queueOmissions), maxEffort}
	lines := slices.Compact(im.remarks)
	var unrelated []string
	for _, p := range im.inOrder {
		if !p.handled && p.value != "" {
			reason := r.reason(p.name)
			if reason == "" {
				unrelated = append(unrelated, p.name)
				continue
			}
			p.note("%s%s", notCarried, reason)
		}
		for _, note := range p.notes {
			lines = append(lines, fmt.Sprintf("%v: %s: %s", p.at, p.name, note))
		}
	}
	if len(unrelated) > 0 {
		lines = append(lines, notCarried+"these concern Hadoop's own services, not scheduling: "+strings.Join(unrelated, ", "))
	}
	return lines
}

func candidates(read map[string]bool, omissions []omission) []string {
	names := slices.Sorted(maps.Keys(read))
	for _, o := range omissions {
		names = append(names, o.names...)
	}
	return slices.DeleteFunc(names, isFamily)
}

// reason says why a property was not read, or "" if it does not concern scheduling.
func (r *reporter) reason(name string) string {
	rest, ofScheduler := strings.CutPrefix(name, capacityPrefix)
	if ofScheduler && strings.HasPrefix(rest, "root.") {
		return r.queueReason(rest)
	}
	if reason := reasonFor(globalOmissions, name); reason != "" && !strings.HasPrefix(name, generatorPrefix) {
		return reason
	}
	if first, _, _ := strings.Cut(rest, "."); ofScheduler && r.im.queues["root."+first] != nil {
		return misspelt(capacityPrefix + "root." + rest)
	}
	if meant := r.closest(name, r.global); meant != "" {
		return misspelt(meant)
	}
	// The typo may be in the prefix of a queue's property.
	if prefix, ofQueue, ok := strings.Cut(name, ".root."); ok && r.closest(prefix+".", []string{capacityPrefix}) != "" {
		return misspelt(capacityPrefix + "root." + ofQueue)
	}
	for _, prefix := range []string{"yarn.scheduler.", managerPrefix + "scheduler.", managerPrefix + "monitor.", generatorPrefix} {
		if strings.HasPrefix(name, prefix) && !strings.Contains(name, ".address") {
			return unknown
		}
	}
	return ""
}

const unknown = "Bobbin does not know this property"

func misspelt(meant string) string { return "YARN has no such property; did you mean " + meant + "?" }

func (r *reporter) closest(word string, names []string) string {
	for i := 0; i < len(names) && r.effort >= 0; i++ {
		r.effort -= len(word) * len(names[i])
	}
	if r.effort < 0 {
		return ""
	}
	for _, spelling := range []string{word, strings.NewReplacer("max-", "maximum-", "min-", "minimum-").Replace(word)} {
		if meant := config.Closest(spelling, names); meant != "" && meant != word {
			return meant
		}
	}
	return ""
}

// queueReason is given a name from "root." on.
func (r *reporter) queueReason(name string) string {
	q, suffix := r.im.queues["root"], strings.TrimPrefix(name, "root.")
	for {
		child, rest, more := strings.Cut(suffix, ".")
		next := r.im.queues[q.path+"."+child]
		if !more || next == nil {
			break
		}
		q, suffix = next, rest
	}
	prefix := q.prefixes[0]
	if _, rest, wild := strings.Cut(suffix, "*."+newAuto); wild {
		prefix, suffix = capacityPrefix+strings.TrimSuffix(name, newAuto+rest), newAuto+rest
	}
	for _, template := range templatePrefixes {
		if rest, ok := strings.CutPrefix(suffix, template); ok {
			if r.im.knownOfQueue[rest] {
				return "no queue that it applies to has this kind of auto-creation enabled"
			}
			prefix, suffix = prefix+template, rest
		}
	}
	if reason := reasonFor(queueOmissions, suffix); reason != "" {
		return reason
	}
	if meant := r.closest(suffix, r.ofQueue); meant != "" {
		return misspelt(prefix + meant)
	}
	return r.compoundReason(q, prefix, suffix)
}

// compoundReason explains a suffix that holds the name of a label, a user or an unlisted queue.
func (r *reporter) compoundReason(q *queue, prefix, suffix string) string {
	head, rest, nested := strings.Cut(suffix, ".")
	lastDot := strings.LastIndexByte(suffix, '.') + 1
	switch {
	case !nested:
		return unknown
	case head+"." == oldAuto || head+"." == newAuto:
		return "this kind of auto-creation is not enabled on the queue, or has no such property"
	case head == labelsKey && strings.HasSuffix(rest, ".maximum-am-resource-percent"):
		return "a queue has one max_master_percent for all partitions"
	case head == labelsKey || head == "user-settings":
		if meant := r.closest(suffix[lastDot:], []string{"capacity", "maximum-capacity", "weight"}); meant != "" {
			return misspelt(prefix + suffix[:lastDot] + meant)
		}
		return unknown
	}
	reason := fmt.Sprintf("%s.%s is not listed in %s.queues, so YARN ignores it too", q.path, head, q.path)
	if r.effort < 0 {
		return reason
	}
	names := []string{labelsKey, "user-settings"}
	for _, child := range q.children {
		names = append(names, child.name)
	}
	if meant := r.closest(head, names); meant != "" {
		reason += "; did you mean " + prefix + meant + "." + rest + "?"
	}
	return reason
}
