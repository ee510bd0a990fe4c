package yarnconf

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

type property struct {
	name, value string
	at          position
	final       bool
	// handled is set once the property is carried over, or a note says why not.
	handled bool
	notes   []string
}

// properties is the merged content of the files, and the record of what became of each entry.
type properties struct {
	byName  map[string]*property
	inOrder []*property
	sorted  []string
	getenv  func(string) (string, bool)
	// expanded counts the bytes that ${…} has produced.
	expanded int
	// err is the first value that could not be read. Reading goes on with defaults after it.
	err error
}

// add takes in the properties below a <configuration>.
func (ps *properties) add(parent *element) {
	for _, e := range parent.children {
		switch e.name.Local {
		case "configuration":
			ps.add(e)
		case "property":
			ps.set(&property{
				name: trimmedName(e), value: e.field("value"), at: e.at,
				final: strings.TrimSpace(e.field("final")) == "true",
			})
		}
	}
}

func trimmedName(e *element) string { return strings.TrimSpace(e.field("name")) }

func (ps *properties) set(p *property) {
	old := ps.byName[p.name]
	switch {
	case p.name == "":
	case old == nil:
		ps.byName[p.name] = p
		ps.inOrder = append(ps.inOrder, p)
	case old.value == p.value:
		old.final = old.final || p.final
	case old.final:
		old.note("it is final, so the value at %v is ignored", p.at)
	case p.value == "":
		old.final = p.final
		old.note("the empty value at %v sets nothing, so this one stands", p.at)
	default:
		if old.value != "" {
			old.note("it replaces the value at %v", old.at)
		}
		old.value, old.at, old.final = p.value, p.at, p.final
	}
}

func (p *property) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(p.notes, text) && len(p.notes) < maxNotesEach {
		p.notes = append(p.notes, text)
	}
}

// maxNotesEach bounds the notes on one property, such as a long list of mappings.
const maxNotesEach = 1000

// withPrefix lists the rest of each name that begins with prefix.
func (ps *properties) withPrefix(prefix string) []string {
	if ps.sorted == nil {
		ps.sorted = slices.Sorted(maps.Keys(ps.byName))
	}
	var rests []string
	first, _ := slices.BinarySearch(ps.sorted, prefix)
	for _, name := range ps.sorted[first:] {
		rest, ok := strings.CutPrefix(name, prefix)
		if !ok {
			break
		}
		rests = append(rests, rest)
	}
	return rests
}

func (ps *properties) fail(p *property, format string, args ...any) {
	if ps.err == nil {
		ps.err = fmt.Errorf("%v: %s: %s", p.at, p.name, fmt.Sprintf(format, args...))
	}
}
