package config

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

type entry struct {
	key   string
	value *yaml.Node
}

// entries lists a mapping's own keys, and then the others that it takes in with YAML's "<<".
func (d *decoder) entries(node *yaml.Node, path string, anyCase bool) []entry {
	var list []entry
	d.collect(node, path, anyCase, map[string]bool{}, &list)
	return list
}

func (d *decoder) collect(node *yaml.Node, path string, anyCase bool, taken map[string]bool, list *[]entry) {
	if node.Kind != yaml.MappingNode {
		d.add(path, "expected names with values, such as {name: value}, but found %s", describe(node))
		return
	}
	var merged []*yaml.Node
	own := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := d.enter(pair[0], path), pair[1]
		if key == nil {
			return
		}
		name := key.Value
		if anyCase {
			name = strings.ToLower(name)
		}
		switch {
		case key.Tag == mergeTag && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == mergeTag:
			merged = append(merged, value)
		case key.Kind != yaml.ScalarNode || len(key.Value) > MaxQueueNameBytes:
			d.add(path, "a key must be a name of at most %d bytes, but line %d has %s", MaxQueueNameBytes, key.Line, describe(key))
		case own[name] != 0:
			d.lines[join(path, name)] = key.Line
			d.add(join(path, name), "duplicate key, first set on line %d", own[name])
		default:
			own[name] = key.Line
			if !taken[name] {
				taken[name] = true
				d.lines[join(path, name)] = key.Line
				*list = append(*list, entry{name, value})
			}
		}
	}
	d.depth++
	for _, other := range merged {
		if other = d.enter(other, path); other != nil {
			d.collect(other, path, anyCase, taken, list)
		}
	}
	d.depth--
}
