package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"testing"

	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/testkit"
)

// fill sets every field to a value of its own, so that a field which is not stored cannot go unnoticed.
func fill(v reflect.Value, n *int64) {
	*n++
	switch v.Kind() {
	case reflect.Struct:
		if set, ok := v.Addr().Interface().(*model.IndexSet); ok {
			*set = model.NewIndexSet(model.IndexRange{From: *n, To: *n + 2})
			return
		}
		for i := range v.NumField() {
			fill(v.Field(i), n)
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), n)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), n)
	case reflect.Map:
		value := reflect.New(v.Type().Elem()).Elem()
		fill(value, n)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("name"), value)
	case reflect.String:
		v.SetString("é'?" + strconv.FormatInt(*n, 10))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Float64:
		v.SetFloat(float64(*n))
	default:
		v.SetInt(1<<40 + *n)
	}
}

func fullState() *model.State {
	state := new(model.State)
	fill(reflect.ValueOf(state).Elem(), new(int64))
	state.Requests[0].AppKey, state.Requests[0].SpecChanged = state.Apps[0].Key, false
	state.Requests[0].Archived, state.Requests[0].Spec.InputCount = false, 1
	retry := &state.Retries[0]
	retry.AppKey, retry.RequestKey, retry.Index, retry.Taken = state.Apps[0].Key, state.Requests[0].Key, model.MaxCount-1, false
	state.Reservations[0].NodeKey = state.Nodes[0].Key
	state.Containers[0].State = model.ContainerStopping
	state.Counters.Container, state.Counters.Request = state.Containers[0].Key, state.Requests[0].Key
	return state
}

func (f *fixture) save(state *model.State) {
	f.t.Helper()
	_, err := f.Commit(f.t.Context(), Batch{Changes: &model.Changes{
		Nodes: state.Nodes, Apps: state.Apps, Requests: state.Requests, Retries: state.Retries, Containers: state.Containers,
		Reservations: state.Reservations, CreatedQueues: state.Queues, UserHistories: state.UserHistories, Counters: state.Counters,
	}})
	testkit.Check(f.t, err)
}

func TestEveryFieldSurvivesARestart(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		state, secret := fullState(), f.Secret()
		f.save(state)
		testkit.Equal(t, f.reopen().State, state)
		testkit.Equal(t, f.Secret(), secret)

		node, app, request, container := &state.Nodes[0], &state.Apps[0], &state.Requests[0], &state.Containers[0]
		node.Drain, node.Strays, node.Unhealthy, node.Rack = nil, nil, false, "/other"
		app.Queue, app.Priority, app.WaitingFor = "root.moved", -1, []string{}
		request.Count = 0
		container.State, container.ExitCode = model.ContainerRunning, nil
		f.save(state)
		testkit.Equal(t, f.reopen().State, state)
	})
}

func TestWhatHasEndedIsNotLoaded(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.commit(model.Changes{
			Nodes:         []model.Node{{Key: 1, NodeSpec: model.NodeSpec{ID: "n1"}}},
			Apps:          []model.App{app(1, model.AppRunning), app(2, model.AppRunning)},
			Requests:      []model.Request{request(1), request(2)},
			Containers:    append(containers(1, 1, 777, model.ContainerAssigned), containers(2, 778, 778, model.ContainerRunning)...),
			Reservations:  []model.Reservation{{NodeKey: 1, RequestKey: 1}},
			CreatedQueues: []string{"root.a", "root.b"},
		})
		f.commit(model.Changes{
			DeletedNodes: []int64{1}, Nodes: []model.Node{{Key: 2, NodeSpec: model.NodeSpec{ID: "n1"}}}, ClearedReservations: []int64{1},
			Apps: []model.App{app(1, model.AppKilled)}, RetiredApps: []int64{1}, RemovedQueues: []string{"root.a"},
			Containers: containers(1, 1, 777, model.ContainerKilled),
		})
		state := f.reopen().State
		testkit.Equal(t, []int{len(state.Nodes), len(state.Apps), len(state.Requests), len(state.Containers), len(state.Reservations)}, []int{1, 1, 1, 1, 0})
		testkit.Equal(t, state.Queues, []string{"root.b"})
		testkit.Equal(t, f.count("ended_containers"), 777)
	})
}

func TestNoTextFailsACommitOrARead(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		odd := app(1, model.AppRunning)
		odd.Diagnostics = "a\x00b\xff"
		f.commit(model.Changes{Apps: []model.App{odd}})
		testkit.Equal(t, f.reopen().State.Apps[0].Diagnostics, "a\uFFFDb\uFFFD")
		_, err := f.App(t.Context(), "a-\x00\xff-1")
		testkit.Refused(t, err, model.NotFound)
	})
}

func TestTheLongestQueuePathCanBeStored(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		// It is random, since PostgreSQL compresses what it indexes.
		path := "root"
		for len(path) < config.MaxQueueDepth*config.MaxQueueNameBytes {
			path += rand.Text()
		}
		f.commit(model.Changes{CreatedQueues: []string{path}, Usage: []model.Usage{{Queue: path, Seconds: 1}}})
		testkit.Check(t, f.Write(t.Context(), func(tx *Tx) error { return tx.PutFederationPolicy(&FederationPolicy{Queue: path}) }))
		testkit.Equal(t, f.reopen().State.Queues, []string{path})
		policies, err := Fetch(t.Context(), f.Store, (*Tx).FederationPolicies)
		testkit.Check(t, err)
		testkit.Equal(t, policies, []FederationPolicy{{Queue: path}})
	})
}

func TestAFailedCommitLeavesNothingAndNeedsALoad(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.commit(model.Changes{})
		batch := f.batch(model.Changes{Apps: []model.App{app(1, model.AppPending)}})
		batch.Changes.Events = append(batch.Changes.Events, model.Event{Seq: 1})
		_, err := f.Commit(t.Context(), batch)
		testkit.Says(t, err, f.Name())
		testkit.Equal(t, f.count("apps"), 0)
		_, err = f.Commit(t.Context(), Batch{})
		testkit.Says(t, err, "needs a load")
		testkit.Check(t, f.Probe(t.Context()))
		testkit.Equal(t, f.count("write_probe"), 0)
	})
}

func TestAFailedWriteIsUndoneAlone(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		create := func(name, hash string, then error) *Write {
			return &Write{Run: func(tx *Tx) error {
				return errors.Join(tx.CreateToken(Token{Name: name, Role: "user", Hash: hash, CreatedAt: noon}), then)
			}}
		}
		batch := f.batch(model.Changes{Apps: []model.App{app(1, model.AppPending)}})
		batch.Writes = []*Write{
			create("b", "1", nil), create("b", "2", nil), create("c", "1", nil), create("d", "3", model.Missing("x", "y")), create("a", "4", nil),
		}
		_, err := f.Commit(t.Context(), batch)
		testkit.Check(t, errors.Join(err, batch.Writes[0].Err, batch.Writes[4].Err))
		testkit.Refused(t, batch.Writes[1].Err, model.Conflict)
		testkit.Refused(t, batch.Writes[2].Err, model.Unavailable)
		testkit.Refused(t, batch.Writes[3].Err, model.NotFound)
		testkit.Equal(t, f.count("apps"), 1)

		testkit.Check(t, f.Write(t.Context(), func(tx *Tx) error { return tx.RevokeToken("b") }))
		testkit.Refused(t, f.Write(t.Context(), func(tx *Tx) error { return tx.RevokeToken("b") }), model.NotFound)
		tokens, err := f.Tokens(t.Context())
		testkit.Check(t, err)
		testkit.Equal(t, tokens, []Token{{Name: "a", Role: "user", Hash: "4", CreatedAt: noon}})
	})
}

func TestSettingsAndUsageAccumulate(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		versions := []model.SettingsVersion{
			{Version: 1, At: noon, Source: "file", FileHash: "abc", Document: []byte(`{}`)},
			{Version: 2, At: noon, Source: "api", Author: "ann", Document: []byte(`{"a":1}`)},
		}
		used := model.Usage{Day: 7, Queue: "root.a", User: "ann", Tags: "a" + model.TagSeparator + "b", Resource: "vcores", Seconds: 1.5, MeasuredSeconds: 1, UsedSeconds: 0.5}
		f.commit(model.Changes{Settings: versions, Usage: []model.Usage{used, used, {Day: 8}}})
		f.commit(model.Changes{Usage: []model.Usage{used}})
		loaded := f.reopen()
		testkit.Equal(t, loaded.Settings, versions[1])
		testkit.Equal(t, loaded.FileHash, "abc")
		history, _, err := f.SettingsHistory(t.Context(), 0, 1)
		testkit.Check(t, err)
		testkit.Equal(t, history, versions[:1])
		var ledger []model.Usage
		testkit.Check(t, f.EachUsage(t.Context(), 0, 7, true, func(entry *model.Usage) { ledger = append(ledger, *entry) }))
		used.Seconds, used.MeasuredSeconds, used.UsedSeconds = 4.5, 3, 1.5
		testkit.Equal(t, ledger, []model.Usage{used})
	})
}

func TestAHeartbeatsNumberIsStoredWithoutItsNode(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		var nodes []model.Node
		for key := range int64(4) {
			nodes = append(nodes, model.Node{Key: key + 1, NodeSpec: model.NodeSpec{ID: fmt.Sprint("n", key), Rack: "/r"}, Seq: 1})
		}
		f.commit(model.Changes{Nodes: nodes})
		f.commit(model.Changes{NodeSeqs: []model.NodeSeq{{Key: 4, Seq: 1 << 40}, {Key: 1, Seq: 7}, {Key: 2, Seq: 8}}})
		nodes[0].Seq, nodes[1].Seq, nodes[3].Seq = 7, 8, 1<<40
		testkit.Equal(t, f.reopen().State.Nodes, nodes)
	})
}
