package main

import (
	"time"

	"example.com/bobbin/cmd/internal/units"
	"example.com/bobbin/openapi"
)

// ago words a past moment, or nothing for nil.
func ago(at *time.Time) string {
	if at == nil {
		return ""
	}
	return units.FormatDuration(time.Since(*at).Truncate(time.Second)) + " ago"
}

// lasted words the time from a start to an end, or to now if there is none yet.
func lasted(start, end *time.Time) string {
	switch {
	case start == nil:
		return ""
	case end == nil:
		return units.FormatDuration(time.Since(*start))
	}
	return units.FormatDuration(end.Sub(*start))
}

// partOf words a part of a whole amount of one resource: "1.5G/4G".
func partOf(name string, part, whole openapi.Resources) string {
	return units.FormatAmount(name, part[name]) + "/" + units.FormatAmount(name, whole[name])
}

// dominantShare returns the greatest fraction that part holds of any resource of whole.
func dominantShare(part, whole openapi.Resources) (share float64) {
	for name, amount := range whole {
		if amount > 0 {
			share = max(share, float64(part[name])/float64(amount))
		}
	}
	return share
}

// resourceTitle drops the unit from memory's name, since its amounts are shown with theirs.
func resourceTitle(name string) string {
	if name == openapi.MemoryMB {
		return "memory"
	}
	return name
}
