package sim

// Percentile returns the least of the sorted values that percent of them do not exceed, or 0 for none.
func Percentile[T ~int64 | ~float64](sorted []T, percent int) T {
	if len(sorted) == 0 {
		return 0
	}
	return sorted[max((percent*len(sorted)+99)/100-1, 0)]
}

// Mean returns the mean, or 0 for no values.
func Mean(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	return ratio(sum, float64(len(values)))
}

func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
