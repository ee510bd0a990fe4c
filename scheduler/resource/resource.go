// Package resource holds amounts of resources: by name for people and the database (Map), and by
// position for arithmetic (Vector). It imports nothing from Bobbin. It is not an API.
package resource

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The two resources that every cluster has, by name and by position in a Vector.
const (
	MemoryName = "memory_mb"
	VcoresName = "vcores"
	Memory     = 0
	Vcores     = 1
)

const (
	// MaxKinds is how many resources a cluster can have, memory and vcores included.
	MaxKinds = 8
	// MaxValue is the largest amount that one node or container may name.
	MaxValue = 1 << 40
	// MaxTotal bounds every sum, with enough left below 2^63 to add two of them.
	MaxTotal = 1<<62 - 1
)

// Map is an amount by resource name. A missing name is 0.
type Map map[string]int64

// Equal reports whether both hold the same amounts, taking a missing name as 0.
func (m Map) Equal(other Map) bool {
	for name, amount := range m {
		if other[name] != amount {
			return false
		}
	}
	for name, amount := range other {
		if m[name] != amount {
			return false
		}
	}
	return true
}

// Names gives each position of a Vector its name.
type Names []string

// NewNames lists the built-in resources and then the declared ones.
func NewNames(declared []string) Names {
	return append(Names{MemoryName, VcoresName}, declared...)
}

// Check returns an error for the first name of m, alphabetically, that is not known.
func (n Names) Check(m Map) error {
	for name := range m {
		if !slices.Contains(n, name) {
			unknown := slices.DeleteFunc(slices.Sorted(maps.Keys(m)), func(name string) bool { return slices.Contains(n, name) })
			return fmt.Errorf("unknown resource %q; the known ones are %s", unknown[0], strings.Join(n, ", "))
		}
	}
	return nil
}

// Vector converts m, leaving out names that are not known.
func (n Names) Vector(m Map) Vector {
	var v Vector
	for i, name := range n {
		v[i] = m[name]
	}
	return v
}

// Map converts v. Memory and vcores are always present, other resources only when not 0.
func (n Names) Map(v Vector) Map {
	m := make(Map, 2)
	for i, name := range n {
		if i <= Vcores || v[i] != 0 {
			m[name] = v[i]
		}
	}
	return m
}

// Amount words an amount of the resource at position i: "3072 MB", "2 vcores", "1 gpu".
func (n Names) Amount(i int, amount int64) string {
	if i == Memory {
		return fmt.Sprintf("%d MB", amount)
	}
	return fmt.Sprintf("%d %s", amount, n[i])
}
