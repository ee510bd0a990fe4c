package config

import (
	"strings"
	"testing"
)

func TestTheSyntaxOfNames(t *testing.T) {
	longest, deepest := strings.Repeat("q", MaxQueueNameBytes), "root"+strings.Repeat(".q", MaxQueueDepth)
	for text, want := range map[string]struct{ name, path, id bool }{
		"0a_B-":        {true, true, true},
		longest:        {true, true, true},
		deepest:        {path: true, id: true},
		deepest + ".q": {id: true},
		"root..a":      {id: true},
		"host:8041":    {id: true},
		longest + "q":  {},
		"":             {},
		"-a":           {},
		"a\n":          {},
		"é":            {},
	} {
		name, path, id := CheckQueueName(text), CheckQueuePath(text), CheckID(text)
		if (name == nil) != want.name || (path == nil) != want.path || (id == nil) != want.id {
			t.Errorf("%q: as a name %v, as a path %v, as an id %v", text, name, path, id)
		}
	}
}
