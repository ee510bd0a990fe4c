package client_test

import (
	"fmt"
	"iter"
	"math"
	"strings"
	"testing"

	"example.com/bobbin/openapi"
	"example.com/bobbin/openapi/client"
	"example.com/bobbin/server/servertest"
)

var small = openapi.Resources{openapi.MemoryMB: 1024, openapi.Vcores: 1}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func all[T any](items iter.Seq2[T, error]) []T { return must(client.Collect(items)) }

func want[T comparable](t *testing.T, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("got %v; want %v", got, wanted)
	}
}

func realServer(t *testing.T) (*servertest.Server, *client.Client) {
	server := servertest.Start(t, servertest.Auth)
	return server, connect(t, client.Config{Server: server.URL, Token: server.Token})
}

func TestAnAppsWholeLife(t *testing.T) {
	_, api := realServer(t)
	ctx := t.Context()
	must(api.RegisterNode(ctx, openapi.NodeSpec{ID: "n:1", Resources: small}))
	spec := openapi.AppSpec{Name: "a", Tags: []string{"x y"}}
	id := must(api.SubmitWithKey(ctx, "key", spec)).ID
	want(t, must(api.SubmitWithKey(ctx, "key", spec)).ID, id)
	batch := openapi.SubmissionBatch{Submissions: []openapi.Submission{{IdempotencyKey: "key", App: spec}}}
	want(t, must(api.SubmitAll(ctx, batch)).Results[0].App.ID, id)
	want(t, must(api.UpdateApp(ctx, id, openapi.AppPatch{Priority: new(int64(3))})).Priority, 3)
	must(api.SetRequests(ctx, id, openapi.RequestSpec{ID: "r", Count: new(int64(2)), Resources: small}))
	container := must(api.Heartbeat(ctx, "n:1", openapi.Heartbeat{})).Assignments[0].ID

	want(t, must(api.Allocate(ctx, id, openapi.Allocate{})).Containers[0].ID, container)
	want(t, all(api.Apps(ctx, client.AppFilter{State: "running", Queue: "root.default", User: "root", Tag: "x y", Search: "a"}))[0].ID, id)
	want(t, all(api.Requests(ctx, id))[0].Pending, 1)
	want(t, all(api.Containers(ctx, id, client.ContainerFilter{State: "assigned"}))[0].ID, container)
	want(t, all(api.NodeContainers(ctx, "n:1", client.ContainerFilter{}))[0].ID, container)
	want(t, len(must(api.Explain(ctx, id)).Reasons) > 0, true)
	want(t, len(all(api.Reservations(ctx))), int(must(api.Cluster(ctx)).Containers.Reserved))

	want(t, api.AppendLogs(ctx, container, client.LogsPart{Stream: openapi.StreamStderr, Data: []byte("hello")}), nil)
	want(t, client.CodeOf(api.AppendLogs(ctx, container, client.LogsPart{Offset: 9, Data: []byte("x")})), openapi.CodeOutputGap)
	output := must(api.Logs(ctx, container, client.LogsQuery{Stream: openapi.StreamStderr, Offset: 2}))
	want(t, fmt.Sprint(string(output.Data), output.End(), output.Complete), "llo5 false")

	want(t, must(api.ReleaseContainer(ctx, container)).State, openapi.ContainerStopping)
	want(t, must(api.DrainNode(ctx, "n:1", openapi.DrainSpec{})).State, openapi.NodeDraining)
	want(t, must(api.ResumeNode(ctx, "n:1")).State, openapi.NodeRunning)
	want(t, must(api.Finish(ctx, id, openapi.FinishSpec{})).State, openapi.AppSucceeded)
	_, err := api.Kill(ctx, id, openapi.KillSpec{})
	want(t, client.CodeOf(err), openapi.CodeAppEnded)
	want(t, api.DeleteNode(ctx, "n:1"), nil)
	_, err = api.Node(ctx, "n:1")
	want(t, client.StatusOf(err), 404)
	ended := must(api.Container(ctx, container))
	want(t, ended.Active(), false)
	want(t, ended.Locality, openapi.LocalityOffSwitch)
	want(t, must(api.Allocate(ctx, id, openapi.Allocate{})).Ended(), true)
}

func TestSettingsQueuesAndTokens(t *testing.T) {
	_, api := realServer(t)
	ctx := t.Context()
	want(t, must(api.Ready(ctx)).Version, must(api.Health(ctx)).Version)
	first := client.ChangeOptions{IfMatch: must(api.Settings(ctx)).ETag}
	must(api.PutSettings(ctx, []byte("preemption: {enabled: true}"), client.ChangeOptions{DryRun: true}))
	must(api.PatchSettings(ctx, []byte(`{"preemption": {"enabled": true}}`), first))
	_, err := api.PutSettings(ctx, []byte("{}"), first)
	want(t, client.StatusOf(err), 412)
	want(t, len(all(api.SettingsHistory(ctx))), 2)

	want(t, must(api.PutQueue(ctx, "root.batch", []byte(`{"weight": 3}`), client.ChangeOptions{})).Path, "root.batch")
	want(t, must(api.Queue(ctx, "root.batch")).GuaranteedFraction, 0.75)
	want(t, client.StatusOf(api.DeleteQueue(ctx, "root.batch", first)), 412)
	want(t, api.DeleteQueue(ctx, "root.batch", client.ChangeOptions{}), nil)
	want(t, len(all(api.Queues(ctx))), 2)

	var csv strings.Builder
	want(t, api.UsageCSV(ctx, client.UsageQuery{GroupBy: []string{"user"}}, &csv), nil)
	want(t, strings.HasPrefix(csv.String(), "user,"), true)

	want(t, must(api.CreateToken(ctx, openapi.TokenSpec{Name: "ann@example.com", Role: openapi.RoleUser})).Token != "", true)
	want(t, api.RevokeToken(ctx, "ann@example.com"), nil)
	want(t, len(all(api.Tokens(ctx))), 1)
}

func TestAWaitOutOfRangeIsTheServersToRefuse(t *testing.T) {
	_, api := realServer(t)
	for _, waitMS := range []int64{-60_000, math.MaxInt64 / 1_000_000, math.MaxInt64} {
		_, err := api.Heartbeat(t.Context(), "n1", openapi.Heartbeat{WaitMS: waitMS})
		if client.StatusOf(err) == 0 {
			t.Errorf("a wait of %d ms got %v; want a refusal", waitMS, err)
		}
	}
}

func TestAListSpansPages(t *testing.T) {
	_, api := realServer(t)
	spec := openapi.AppSpec{Name: "a", Requests: make([]openapi.RequestSpec, 2*openapi.MaxLimit+1)}
	for i := range spec.Requests {
		spec.Requests[i].Resources = small
	}
	requests := all(api.Requests(t.Context(), must(api.Submit(t.Context(), spec)).ID))
	want(t, len(requests), len(spec.Requests))
	want(t, requests[len(requests)-1].ID, "r2000")
}

func TestEventsAreFollowedAcrossARestart(t *testing.T) {
	server, api := realServer(t)
	ctx := t.Context()
	must(api.Submit(ctx, openapi.AppSpec{Name: "before"}))
	after := must(api.Events(ctx, client.EventQuery{After: client.Latest})).Next
	next, stop := iter.Pull2(api.FollowEvents(ctx, client.EventQuery{After: after}))
	defer stop()
	for range 3 {
		id := must(api.Submit(ctx, openapi.AppSpec{Name: "after"})).ID
		server.Restart()
		event, err, _ := next()
		want(t, fmt.Sprint(event.Type, " ", event.AppID, " ", err), "app_submitted "+id+" <nil>")
	}
}

func TestFederation(t *testing.T) {
	_, api := realServer(t)
	member, _ := realServer(t)
	router, ctx := api.Federation(), t.Context()
	must(router.PutSubcluster(ctx, "east", openapi.SubclusterSpec{URL: member.URL, Token: member.Token}))
	must(router.Heartbeat(ctx, "east", openapi.SubclusterReport{PendingApps: 550}))
	want(t, all(router.Subclusters(ctx))[0].PendingApps, 550)
	want(t, must(router.Subcluster(ctx, "east")).URL, member.URL)
	must(router.PutPolicy(ctx, "root.default", openapi.FederationPolicy{Router: "uniform"}))
	want(t, must(router.Policy(ctx, "root.default")).Router, "uniform")
	want(t, len(all(router.Policies(ctx))), 2)
	want(t, router.DeletePolicy(ctx, "root.default"), nil)
	must(router.GenerateWeights(ctx, client.GenerateOptions{Queue: "root.default"}))
	want(t, must(router.Weights(ctx, "")).Items[0].LoadFactor, 0.5)
	want(t, all(router.WeightsHistory(ctx, "root"))[0].Items[0].SubclusterID, "east")

	spec := openapi.FederatedAppSpec{AppSpec: openapi.AppSpec{Name: "a"}}
	want(t, must(router.Route(ctx, spec)).Home, "east")
	id := must(router.Submit(ctx, spec)).ID
	want(t, len(all(router.Apps(ctx, client.AppFilter{}))), 1)
	want(t, must(router.UpdateApp(ctx, id, openapi.AppPatch{Priority: new(int64(3))})).Priority, 3)
	must(router.SetRequests(ctx, id, openapi.RequestSpec{ID: "r", Resources: small}))
	want(t, all(router.Requests(ctx, id))[0].ID, "r")
	want(t, len(must(router.Containers(ctx, id, client.ContainerFilter{}, "")).Items), 0)
	must(router.Kill(ctx, id, openapi.KillSpec{}))
	want(t, must(router.App(ctx, id)).State, openapi.AppKilled)
	want(t, must(router.Finish(ctx, must(router.Submit(ctx, spec)).ID, openapi.FinishSpec{})).State, openapi.AppSucceeded)
	want(t, router.DeleteSubcluster(ctx, "east"), nil)
}
