package store

import (
	"database/sql"
	"strings"

	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
)

// Each record has its columns, its values and its scan side by side, in one order.

// The stored forms of JSON columns. They convert to the model's types, so a new field there does
// not compile until it is stored. model.Retry, model.FailureHistory, model.AvoidedNode and
// model.AppView are stored by their Go names, which a test holds.
type (
	storedDrain struct {
		Reason    string     `json:"reason"`
		StartedAt model.Time `json:"started_at"`
		Deadline  model.Time `json:"deadline"`
		Planned   bool       `json:"planned,omitzero"`
	}
	storedSpec struct {
		ID                 string              `json:"-"`
		Priority           int64               `json:"priority,omitzero"`
		MaxRuntimeMS       int64               `json:"max_runtime_ms,omitzero"`
		MaxRunning         int64               `json:"max_running,omitzero"`
		FirstIndex         int64               `json:"first_index,omitzero"`
		TotalCount         int64               `json:"total_count,omitzero"`
		Gang               bool                `json:"gang,omitzero"`
		Indexes            model.IndexSet      `json:"indexes,omitzero"`
		Inputs             []string            `json:"-"`
		InputCount         int64               `json:"input_count,omitzero"`
		Resources          resource.Map        `json:"-"`
		Nodes              []string            `json:"nodes,omitzero"`
		Racks              []string            `json:"racks,omitzero"`
		Pinned             bool                `json:"pinned,omitzero"`
		ExcludeNodes       []string            `json:"exclude_nodes,omitzero"`
		Partition          string              `json:"partition,omitzero"`
		Constraints        map[string][]string `json:"constraints,omitzero"`
		MaxPerNode         int64               `json:"max_per_node,omitzero"`
		SubmittedRuntimeMS *int64              `json:"submitted_runtime_ms,omitzero"`
		MaxRetries         int64               `json:"max_retries,omitzero"`
		MaxLosses          int64               `json:"max_losses,omitzero"`
		NoReplace          bool                `json:"no_replace,omitzero"`
		WarnSignal         string              `json:"warn_signal,omitzero"`
		WarnBeforeMS       int64               `json:"warn_before_ms,omitzero"`
		StopGraceMS        int64               `json:"stop_grace_ms,omitzero"`
		Command            []string            `json:"command,omitzero"`
		Env                map[string]string   `json:"env,omitzero"`
		WorkDir            string              `json:"work_dir,omitzero"`
		Script             string              `json:"script,omitzero"`
		Image              string              `json:"image,omitzero"`
		StdoutPath         string              `json:"stdout_path,omitzero"`
		StderrPath         string              `json:"stderr_path,omitzero"`
		Attached           bool                `json:"attached,omitzero"`
		Stdin              bool                `json:"stdin,omitzero"`
		Terminal           model.Terminal      `json:"terminal,omitzero"`
		MPI                bool                `json:"mpi,omitzero"`
		Hadoop             bool                `json:"hadoop,omitzero"`
	}
)

const (
	nodeChanges = `rack, partition_name, address, resources, state, drain, unhealthy, health_report, incarnation, seq,
		awaiting_report, strays, registered_at, labels, features, hadoop_address`
	nodeColumns = `key, id, ` + nodeChanges
)

func appendNode(values []any, n *model.Node) []any {
	return append(values, n.Key, n.ID, n.Rack, n.Partition, n.Address, JSON(n.Resources), string(n.State),
		JSON((*storedDrain)(n.Drain)), n.Unhealthy, n.HealthReport, n.Incarnation, n.Seq, n.AwaitingReport,
		JSON(n.Strays), int64(n.RegisteredAt), JSON(n.Labels), JSON(n.Features), n.HadoopAddress)
}

func scanNode(rows *sql.Rows, n *model.Node) error {
	var drain *storedDrain
	err := rows.Scan(&n.Key, &n.ID, &n.Rack, &n.Partition, &n.Address, JSON(&n.Resources), &n.State,
		JSON(&drain), &n.Unhealthy, &n.HealthReport, &n.Incarnation, &n.Seq, &n.AwaitingReport,
		JSON(&n.Strays), &n.RegisteredAt, JSON(&n.Labels), JSON(&n.Features), &n.HadoopAddress)
	n.Drain = (*model.Drain)(drain)
	return err
}

const (
	appChanges = `archive, queue, priority, state, waiting_for, diagnostics, moved_at, started_at, finished_at, details`
	appColumns = `key, id, name, user_name, tags, request_order, auto_finish, lease_ms, depends_on, type, external_id,
		idempotency_key, body_hash, submitted_at, ` + appChanges
)

// appendApp adds search_text after appColumns.
func appendApp(values []any, a *model.App) []any {
	return append(values, a.Key, a.ID, a.Name, a.User, JSON(a.Tags), a.RequestOrder, a.AutoFinish, a.LeaseMS,
		JSON(a.DependsOn), a.Type, a.ExternalID, a.IdempotencyKey, a.BodyHash, int64(a.SubmittedAt), JSON(&a.Archive), a.Queue, a.Priority,
		string(a.State), JSON(a.WaitingFor), a.Diagnostics, int64(a.MovedAt), int64(a.StartedAt), int64(a.FinishedAt), appDetailsOf(a),
		strings.ToLower(a.Name+"\n"+a.ID))
}

func appTargets(a *model.App) []any {
	return []any{&a.Key, &a.ID, &a.Name, &a.User, JSON(&a.Tags), &a.RequestOrder, &a.AutoFinish, &a.LeaseMS,
		JSON(&a.DependsOn), &a.Type, &a.ExternalID, &a.IdempotencyKey, &a.BodyHash, &a.SubmittedAt, JSON(&a.Archive), &a.Queue, &a.Priority,
		&a.State, JSON(&a.WaitingFor), &a.Diagnostics, &a.MovedAt, &a.StartedAt, &a.FinishedAt, (*appDetails)(a)}
}

func scanApp(rows *sql.Rows, a *model.App) error { return rows.Scan(appTargets(a)...) }

const (
	containerChanges = `state, stop_as, exit_code, reason, diagnostics, started_at, finished_at, seq, details`
	containerColumns = `key, id, app_key, request_key, node_id, idx, attempt, failures, locality, assigned_at, ` + containerChanges
)

func appendContainer(values []any, c *model.Container) []any {
	var exitCode any
	if c.ExitCode != nil {
		exitCode = *c.ExitCode
	}
	return append(values, c.Key, c.ID, c.AppKey, c.RequestKey, c.NodeID, c.Index, c.Attempt, c.Failures, string(c.Locality),
		int64(c.AssignedAt), string(c.State), string(c.StopAs), exitCode, c.Reason, c.Diagnostics, int64(c.StartedAt),
		int64(c.FinishedAt), c.Seq, detailsOf(c))
}

// containerScanner keeps one copy of each node id, state and locality, which a million rows repeat.
type containerScanner map[string]string

func (seen containerScanner) scan(rows *sql.Rows, c *model.Container) error {
	err := rows.Scan(&c.Key, &c.ID, &c.AppKey, &c.RequestKey, &c.NodeID, &c.Index, &c.Attempt, &c.Failures, (*string)(&c.Locality),
		(*int64)(&c.AssignedAt), (*string)(&c.State), (*string)(&c.StopAs), &c.ExitCode, &c.Reason, &c.Diagnostics, (*int64)(&c.StartedAt),
		(*int64)(&c.FinishedAt), &c.Seq, (*containerDetails)(c))
	for _, text := range [...]*string{&c.NodeID, (*string)(&c.Locality), (*string)(&c.State)} {
		if first, ok := seen[*text]; ok {
			*text = first
		} else {
			seen[*text] = *text
		}
	}
	return err
}

const reservationColumns = `node_key, request_key, created_at`

func appendReservation(values []any, r *model.Reservation) []any {
	return append(values, r.NodeKey, r.RequestKey, int64(r.CreatedAt))
}

func scanReservation(rows *sql.Rows, r *model.Reservation) error {
	return rows.Scan(&r.NodeKey, &r.RequestKey, &r.CreatedAt)
}

const eventColumns = `seq, at, type, node_id, app_id, request_id, container_id, queue`

func appendEvent(values []any, e *model.Event) []any {
	return append(values, e.Seq, int64(e.At), e.Type, e.NodeID, e.AppID, e.RequestID, e.ContainerID, e.Queue)
}

func scanEvent(rows *sql.Rows, e *Event) error {
	return rows.Scan(&e.Seq, &e.At, &e.Type, &e.NodeID, &e.AppID, &e.RequestID, &e.ContainerID, &e.Queue)
}

const settingsColumns = `version, created_at, source, file_hash, author, document`

func appendSettings(values []any, v *model.SettingsVersion) []any {
	return append(values, v.Version, int64(v.At), v.Source, v.FileHash, v.Author, string(v.Document))
}

func scanSettings(rows *sql.Rows, v *model.SettingsVersion) error {
	return rows.Scan(&v.Version, &v.At, &v.Source, &v.FileHash, &v.Author, &v.Document)
}
