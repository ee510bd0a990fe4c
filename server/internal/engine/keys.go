package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"example.com/bobbin/openapi"
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/store"
)

// KeyLocks makes the calls that use one idempotency key take turns. Its zero value is ready to use.
type KeyLocks struct{ held sync.Map }

// Lock waits until no other call holds any of keys, or until ctx ends.
func (k *KeyLocks) Lock(ctx context.Context, keys ...store.UserKey) (unlock func(), err error) {
	// One order for all, so that two calls never wait for each other.
	keys = slices.Compact(slices.SortedFunc(slices.Values(keys), func(a, b store.UserKey) int {
		return cmp.Or(cmp.Compare(a.User, b.User), cmp.Compare(a.Key, b.Key))
	}))
	mine, held := make(chan struct{}), 0
	unlock = func() {
		for _, key := range keys[:held] {
			k.held.Delete(key)
		}
		close(mine)
	}
	for held < len(keys) {
		other, taken := k.held.LoadOrStore(keys[held], mine)
		if !taken {
			held++
			continue
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			unlock()
			return nil, model.Errorf(model.Unavailable, "unavailable", "an earlier call with this idempotency key is still under way")
		}
	}
	return unlock, nil
}

// KeyReused refuses a submission whose idempotency key made an app from another body.
func KeyReused(appID string) error {
	refusal := model.InvalidField(openapi.IdempotencyKeyHeader, "was already used with another body, for app %s", appID)
	refusal.Code = "idempotency_key_reused"
	return refusal
}
