package scheduler

import (
	"math"

	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/resource"
)

// amounts is a resource.Vector that need not be whole.
type amounts [resource.MaxKinds]float64

func (a *amounts) floor() (v resource.Vector) {
	for i, amount := range a {
		v[i] = int64(math.Floor(amount + 1e-6))
	}
	return v
}

func (a *amounts) shareOf(total *resource.Vector) (share float64) {
	for i, amount := range a {
		if total[i] > 0 {
			share = max(share, amount/float64(total[i]))
		}
	}
	return share
}

// limits is what the settings give a queue of a pool as large as it is now.
type limits struct {
	guaranteed, ceiling amounts
	// maximum is ceiling in whole numbers.
	maximum resource.Vector
	// guaranteedShare is the guarantee's dominant share of the pool, so 0 in an empty one.
	guaranteedShare float64
	// The fractions are for people. Given as weights or percentages, they hold in an empty pool too.
	guaranteedFraction, maximumFraction float64
}

// takeWhole gives the root the whole pool, and divides that down the tree.
func (root *share) takeWhole() {
	root.limits = limits{maximum: root.pool.total, guaranteedFraction: 1, maximumFraction: 1}
	for i, amount := range root.maximum {
		root.guaranteed[i], root.ceiling[i] = float64(amount), float64(amount)
	}
	root.guaranteedShare = root.guaranteed.shareOf(&root.pool.total)
	root.divide()
}

// part is a weight or a percentage, or 0 for an absolute guarantee.
func part(settings config.Share) float64 {
	if settings.Guaranteed != nil {
		return 0
	}
	return inherit(settings.Capacity, inherit(settings.Weight, 1))
}

func (sh *share) divide() {
	p := sh.pool
	var parts float64
	var absolute amounts
	percentages := false
	for _, q := range sh.queue.children {
		settings := q.ShareIn(p.name)
		parts += part(settings)
		percentages = percentages || settings.Capacity != nil
		for i, name := range p.names {
			absolute[i] += float64(settings.Guaranteed[name])
		}
	}
	if percentages && sh.queue.AutoCreate != nil {
		// What the present children leave is for those to come.
		parts = max(parts, 100)
	}
	for _, q := range sh.queue.children {
		child, settings := p.shares[q], q.ShareIn(p.name)
		child.limits = limits{}
		child.takeGuarantee(settings, parts, &absolute)
		child.takeMaximum(settings)
		child.noteMisranked()
		child.divide()
	}
}

// takeGuarantee is given the sums of the siblings' parts and of their absolute guarantees. The
// latter shrink in proportion where the parent has less.
func (sh *share) takeGuarantee(settings config.Share, parts float64, absolute *amounts) {
	parent, p := sh.parent, sh.pool
	fraction := 0.0
	if parts > 0 {
		fraction = part(settings) / parts
	}
	for i, name := range p.names {
		sh.guaranteed[i] = fraction * parent.guaranteed[i]
		if amount := settings.Guaranteed[name]; amount > 0 {
			sh.guaranteed[i] = float64(amount) * min(parent.guaranteed[i]/absolute[i], 1)
		}
	}
	sh.guaranteedShare = sh.guaranteed.shareOf(&p.total)
	if sh.guaranteedFraction = fraction * parent.guaranteedFraction; settings.Guaranteed != nil {
		sh.guaranteedFraction = sh.guaranteedShare
	}
}

func (sh *share) takeMaximum(settings config.Share) {
	parent, p := sh.parent, sh.pool
	fraction := inherit(settings.MaxCapacity, 100) / 100
	var named amounts
	anyNamed := false
	for i, name := range p.names {
		sh.ceiling[i] = fraction * parent.ceiling[i]
		if amount, ok := settings.Maximum[name]; ok {
			sh.ceiling[i] = min(sh.ceiling[i], float64(amount))
			named[i], anyNamed = sh.ceiling[i], anyNamed || p.total[i] > 0
		}
	}
	sh.maximum = sh.ceiling.floor()
	if sh.maximumFraction = fraction * parent.maximumFraction; anyNamed {
		sh.maximumFraction = named.shareOf(&p.total)
	}
}
