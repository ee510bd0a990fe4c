package units

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/bobbin/scheduler/resource"
)

// ParseResources reads a list such as "memory_mb=4096,vcores=4". Memory may be any size, such
// as "4G". Whether a name is known is for the settings to say.
func ParseResources(text string) (resource.Map, error) {
	amounts := resource.Map{}
	for item := range strings.SplitSeq(text, ",") {
		if strings.TrimSpace(item) == "" {
			continue
		}
		name, value, paired := strings.Cut(item, "=")
		name = strings.TrimSpace(name)
		if !paired || name == "" {
			return nil, fmt.Errorf("%q is not NAME=AMOUNT; write a list like memory_mb=4096,vcores=4", item)
		}
		if _, repeated := amounts[name]; repeated {
			return nil, fmt.Errorf("%q is given twice", name)
		}
		amount, err := parseAmount(name, value)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", name, err)
		}
		amounts[name] = amount
	}
	return amounts, nil
}

func parseAmount(name, text string) (int64, error) {
	if name == resource.MemoryName {
		return parseSize(text)
	}
	amount, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil && strings.HasPrefix(strings.ToLower(name), "mem") {
		return 0, fmt.Errorf("only %s takes a size such as %q", resource.MemoryName, text)
	}
	if err != nil || amount < 0 || amount > resource.MaxValue {
		return 0, fmt.Errorf("%q is not a whole number from 0 to %d", text, int64(resource.MaxValue))
	}
	return amount, nil
}

// ResourceNames lists memory, vcores, and then alphabetically every other name that is not 0 in one of the amounts.
func ResourceNames(amounts ...map[string]int64) []string {
	others := map[string]bool{}
	for _, m := range amounts {
		for name, amount := range m {
			if amount != 0 && name != resource.MemoryName && name != resource.VcoresName {
				others[name] = true
			}
		}
	}
	return resource.NewNames(slices.Sorted(maps.Keys(others)))
}

// FormatAmount writes an amount of the named resource without the name.
func FormatAmount(name string, amount int64) string {
	if name == resource.MemoryName {
		return FormatSize(amount)
	}
	return strconv.FormatInt(amount, 10)
}

// FormatResources words amounts for people: "4G, 2 vcores, 1 gpu". It is empty when all are 0.
func FormatResources(amounts map[string]int64) string {
	var parts []string
	for _, name := range ResourceNames(amounts) {
		switch amount := amounts[name]; {
		case amount == 0:
		case name == resource.MemoryName:
			parts = append(parts, FormatSize(amount))
		case name == resource.VcoresName && amount == 1:
			parts = append(parts, "1 vcore")
		default:
			parts = append(parts, fmt.Sprintf("%d %s", amount, name))
		}
	}
	return strings.Join(parts, ", ")
}

// Resources is a flag that holds a list of resources. Given again, it adds to the list.
type Resources resource.Map

// Set reads the flag with ParseResources.
func (r *Resources) Set(text string) error {
	amounts, err := ParseResources(text)
	if *r == nil {
		*r = Resources{}
	}
	maps.Copy(*r, amounts)
	return err
}

func (r *Resources) String() string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(*r)) {
		items = append(items, fmt.Sprintf("%s=%d", name, (*r)[name]))
	}
	return strings.Join(items, ",")
}

// Type names the flag's value in help.
func (*Resources) Type() string { return "name=amount,..." }
