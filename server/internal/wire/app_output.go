package wire

import (
	"cmp"
	"maps"

	"example.com/bobbin/openapi"
	"example.com/bobbin/scheduler/model"
)

const maxAvoidedShown = 100

// App converts an app. Its master's env and script are left out unless withEnv is set.
func App(v *model.AppView, withEnv bool) openapi.App {
	app := openapi.App{
		ID: v.ID, Name: v.Name, User: v.User, Queue: v.Queue, Priority: v.Priority, Tags: v.Tags, State: string(v.State),
		RequestOrder: v.RequestOrder, AutoFinish: v.AutoFinish, LeaseMS: v.LeaseMS, DependsOn: v.DependsOn,
		DependsOnAny: v.DependsOnAny, DependsOnFailure: v.DependsOnFailure, NotBefore: OptionalTime(v.NotBefore), Held: v.Held,
		Allocated: resources(v.Allocated), Reserved: resources(v.Reserved), Pending: resources(v.Pending),
		Containers: openapi.ContainerCounts(v.Containers), ResourceSeconds: resources(v.ResourceSeconds),
		Indexes: openapi.IndexCounts(v.Indexes), Diagnostics: v.Diagnostics,
		AvoidedNodes: Convert(v.Avoided[:min(len(v.Avoided), maxAvoidedShown)], func(node *model.AvoidedNode) string { return node.NodeID }),
		SubmittedAt:  Time(v.SubmittedAt), StartedAt: OptionalTime(v.StartedAt), FinishedAt: OptionalTime(v.FinishedAt),
	}
	if m := v.Master; m != nil {
		app.Master = &openapi.MasterSpec{
			Resources: resources(m.Resources), Command: m.Command, Env: secret(m.Env, withEnv), WorkDir: m.WorkDir,
			Partition: m.Partition, Constraints: m.Constraints, MaxAttempts: new(m.MaxRetries + 1), MaxRuntimeMS: m.MaxRuntimeMS,
			Script: secret(m.Script, withEnv), Image: m.Image, StdoutPath: m.StdoutPath, StderrPath: m.StderrPath,
			WarnSignal: m.WarnSignal, WarnBeforeMS: m.WarnBeforeMS, StopGraceMS: m.StopGraceMS, MaxLosses: new(cmp.Or(m.MaxLosses, openapi.NoMaxLosses)),
		}
	}
	return app
}

// Request converts a request. Its env, script and inputs are left out unless withEnv is set.
func Request(v *model.RequestView, withEnv bool) openapi.Request {
	s := v.Spec
	return openapi.Request{
		ID: s.ID, Count: v.Count, Pending: v.Pending, Active: v.Active, Succeeded: v.Succeeded, Failed: v.Failed, GivenUp: v.GivenUp,
		Resources: resources(s.Resources), Priority: s.Priority,
		Nodes: s.Nodes, Racks: s.Racks, RelaxLocality: !s.Pinned, ExcludeNodes: s.ExcludeNodes, Partition: s.Partition,
		Constraints: s.Constraints,
		Gang:        s.Gang, MaxPerNode: s.MaxPerNode, MaxRuntimeMS: s.MaxRuntimeMS, MaxRetries: s.MaxRetries, Replace: !s.NoReplace,
		Command: s.Command, Env: secret(s.Env, withEnv), WorkDir: s.WorkDir, FirstIndex: s.FirstIndex, TotalCount: s.TotalCount,
		Script: secret(s.Script, withEnv), Image: s.Image, StdoutPath: s.StdoutPath, StderrPath: s.StderrPath, Attached: s.Attached,
		WarnSignal: s.WarnSignal, WarnBeforeMS: s.WarnBeforeMS, StopGraceMS: s.StopGraceMS, MaxLosses: cmp.Or(s.MaxLosses, openapi.NoMaxLosses),
		Inputs: secret(s.Inputs, withEnv), Indexes: s.Indexes.String(), MaxRunning: s.MaxRunning,
		Stdin: s.Stdin, Terminal: terminal(s.Terminal, true), MPI: s.MPI,
	}
}

// Container converts a container. Its env and input are left out unless withEnv is set.
func Container(v *model.ContainerView, withEnv bool) openapi.Container {
	s := v.Spec
	return openapi.Container{
		ID: v.ID, AppID: v.AppID, RequestID: s.ID, Index: v.Index, Count: v.Count, Attempt: v.Attempt, NodeID: v.NodeID,
		Resources: resources(s.Resources), Locality: string(v.Locality), State: string(v.State),
		ExitCode: v.ExitCode, Reason: v.Reason, Diagnostics: v.Diagnostics,
		User: v.User, Command: s.Command, Env: secret(s.Env, withEnv), Input: secret(v.Input, withEnv), WorkDir: s.WorkDir, Hadoop: s.Hadoop, Seq: v.Seq,
		Image: s.Image, StdoutPath: s.StdoutPath, StderrPath: s.StderrPath, StopGraceMS: s.StopGraceMS, Attached: s.Attached,
		Stdin: s.ReadsStdin(v.Index), Terminal: terminal(s.Terminal, s.ReadsStdin(v.Index)),
		StdoutBytes: v.Written.Stdout, StderrBytes: v.Written.Stderr, Used: used(v.Used),
		AssignedAt: Time(v.AssignedAt), StartedAt: OptionalTime(v.StartedAt), FinishedAt: OptionalTime(v.FinishedAt),
	}
}

func terminal(size model.Terminal, applies bool) *openapi.Terminal {
	if !applies || size == (model.Terminal{}) {
		return nil
	}
	return new(openapi.Terminal(size))
}

func used(figures model.Used) *openapi.Used {
	if figures == (model.Used{}) {
		return nil
	}
	return new(openapi.Used(figures))
}

// assignment converts a container for its node. No list of containers repeats a script, which may be large.
func assignment(a *model.Assignment, nodeID string) openapi.Container {
	container := Container(&model.ContainerView{
		Container: model.Container{
			ID: a.ID, NodeID: nodeID, Index: a.Index, Attempt: a.Attempt, Locality: a.Locality, State: model.ContainerAssigned,
			AssignedAt: a.AssignedAt, Seq: a.Seq,
		},
		Spec: a.Spec, AppID: a.AppID, User: a.User, Count: a.Count, Input: a.Input(),
	}, true)
	container.Script, container.Peers, container.SameAs = a.Spec.Script, a.Peers, a.SameAs
	if place := a.Gang; place != nil {
		container.Gang = &openapi.GangPlace{FirstAddress: place.FirstAddress, FirstPort: place.FirstPort, LocalIndex: place.LocalIndex, LocalCount: place.LocalCount}
	}
	if a.SameAs != "" {
		container.Command, container.Env, container.Script, container.Peers = nil, nil, "", nil
	} else if container.Input != "" || a.Gang != nil {
		// In the env these reach a job through any node, also one that knows nothing of them.
		container.Env = make(map[string]string, len(a.Spec.Env)+1)
		maps.Copy(container.Env, a.Spec.Env)
		if container.Input != "" {
			container.Env[openapi.InputVariable] = container.Input
		}
		if a.Gang != nil {
			maps.Copy(container.Env, container.Gang.Variables())
		}
	}
	return container
}

// secret returns the value if it is to be shown, and otherwise its type's zero.
func secret[T any](value T, shown bool) (hidden T) {
	if shown {
		return value
	}
	return hidden
}

// Explanation converts the answer of explain.
func Explanation(v *model.Explanation) openapi.Explanation {
	reason := func(r *model.Reason) openapi.Reason { return openapi.Reason(*r) }
	return openapi.Explanation{
		Summary: v.Summary, ExpectedStart: OptionalTime(v.ExpectedStart),
		Reasons: Convert(v.Reasons, reason), Impossible: Convert(v.Impossible, reason),
	}
}

// Event converts an event.
func Event(e *model.Event) openapi.Event {
	return openapi.Event{
		Seq: e.Seq, At: Time(e.At), Type: e.Type,
		NodeID: e.NodeID, AppID: e.AppID, RequestID: e.RequestID, ContainerID: e.ContainerID, Queue: e.Queue,
	}
}
