package scheduler

// pageKeys is how many consecutive keys share a page.
const pageKeys = 16

// containersByKey finds the active containers. Keys are given out in order, so containers that are placed
// together share a page, and a map of pages is much smaller and quicker than one of containers.
type containersByKey struct {
	pages map[int64]*containerPage
	count int
	// last is nil or the page that was last added to, which has the number lastNumber.
	last       *containerPage
	lastNumber int64
}

type containerPage [pageKeys]*container

func (m *containersByKey) get(key int64) *container {
	if page := m.pages[key/pageKeys]; page != nil && key > 0 {
		return page[key%pageKeys]
	}
	return nil
}

func (m *containersByKey) add(c *container) {
	if number := c.Key / pageKeys; m.last == nil || m.lastNumber != number {
		m.last, m.lastNumber = m.pages[number], number
		if m.last == nil {
			m.last = new(containerPage)
			m.pages[number] = m.last
		}
	}
	m.last[c.Key%pageKeys] = c
	m.count++
}

func (m *containersByKey) remove(c *container) {
	page := m.pages[c.Key/pageKeys]
	page[c.Key%pageKeys] = nil
	m.count--
	if *page == (containerPage{}) {
		delete(m.pages, c.Key/pageKeys)
		m.last = nil
	}
}
