package keeper

import "sync"

// mailbox sends messages in order, and never makes the sender wait for the reader.
type mailbox[T any] struct {
	mutex   sync.Mutex
	pending []T
	wake    chan struct{}
	// drained is closed once the mailbox is closed and all of it is sent.
	drained chan struct{}
}

// newMailbox passes each batch of what was posted to deliver.
func newMailbox[T any](deliver func([]T)) *mailbox[T] {
	m := &mailbox[T]{wake: make(chan struct{}, 1), drained: make(chan struct{})}
	go func() {
		defer close(m.drained)
		for range m.wake {
			m.mutex.Lock()
			batch := m.pending
			m.pending = nil
			m.mutex.Unlock()
			if len(batch) > 0 {
				deliver(batch)
			}
		}
	}()
	return m
}

func (m *mailbox[T]) post(message T) {
	m.mutex.Lock()
	m.pending = append(m.pending, message)
	m.mutex.Unlock()
	select {
	case m.wake <- struct{}{}:
	default:
	}
}

func (m *mailbox[T]) close() {
	close(m.wake)
	<-m.drained
}
