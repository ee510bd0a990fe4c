package sim

// gaugeBins is the most points that a timeline has.
const gaugeBins = 240

// gauge integrates a level over time, into bins that double in width as the replay grows longer.
// Its memory is thus the same for a minute and for a year.
type gauge struct {
	level   float64
	sinceMS int64
	binMS   int64
	areas   []float64
}

// add changes the level from the time at on.
func (g *gauge) add(at int64, change float64) {
	g.advance(at)
	g.level += change
}

func (g *gauge) advance(to int64) {
	for g.binMS = max(g.binMS, 1); to > g.binMS*gaugeBins; g.binMS *= 2 {
		for i, area := range g.areas {
			g.areas[i] = 0
			g.areas[i/2] += area
		}
	}
	if g.level != 0 && g.areas == nil {
		g.areas = make([]float64, gaugeBins)
	}
	for from := g.sinceMS; from < to && g.level != 0; {
		bin := from / g.binMS
		until := min(to, (bin+1)*g.binMS)
		g.areas[bin] += g.level * float64(until-from)
		from = until
	}
	g.sinceMS = max(g.sinceMS, to)
}

// binWidth is the width that the bins of every gauge have at the time end.
func binWidth(end int64) int64 {
	width := int64(1)
	for end > width*gaugeBins {
		width *= 2
	}
	return width
}

// means returns the mean level in each bin up to the time end. The level must not have changed after end.
func (g *gauge) means(end int64) []float64 {
	g.advance(end)
	levels := make([]float64, (end+g.binMS-1)/g.binMS)
	for bin := range min(len(levels), len(g.areas)) {
		levels[bin] = g.areas[bin] / float64(min(g.binMS, end-int64(bin)*g.binMS))
	}
	return levels
}
