package model

import (
	"slices"
	"strings"
)

// Event is one change, numbered without gaps in the order in which changes happen.
type Event struct {
	Seq int64
	At  Time
	// Type is the kind of thing and what became of it: "node_registered", "node_lost", "app_submitted",
	// "app_updated", "app_killed", "container_assigned", "reservation_made", "config_changed".
	Type        string
	NodeID      string
	AppID       string
	RequestID   string
	ContainerID string
	Queue       string
}

// SettingsVersion is one version of the settings.
type SettingsVersion struct {
	Version int64
	At      Time
	// Source is "default", "file" or "api". FileHash identifies the content of a file.
	Source   string
	FileHash string
	Author   string
	// Document is the settings as JSON.
	Document []byte
}

// Usage is what ended containers held of one resource on one day, to be added to the ledger.
type Usage struct {
	// Day counts days since the Unix epoch, in UTC.
	Day   int64
	Queue string
	User  string
	// Tags holds the app's tags, sorted, with TagSeparator between.
	Tags     string
	Resource string
	Seconds  float64
	// MeasuredSeconds is the part of Seconds for which nodes reported use, and UsedSeconds is that use.
	MeasuredSeconds float64
	UsedSeconds     float64
}

// TagSeparator is a character that no tag holds.
const TagSeparator = "\x00"

// PartTagPrefix begins the tag by which a router finds one part of an app.
const PartTagPrefix = "part:"

// LedgerTags returns an app's Usage.Tags. It leaves out a router's tag, which would give every app rows of its own.
func LedgerTags(tags []string) string {
	kept := slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return strings.HasPrefix(tag, PartTagPrefix+FederatedIDPrefix) })
	return strings.Join(SortedSet(kept), TagSeparator)
}

// Counters are the last numbers given out. They only grow.
type Counters struct {
	Node        int64
	Incarnation int64
	App         int64
	Request     int64
	Container   int64
	Event       int64
}

// NodeSeq is the number of a node's last heartbeat.
type NodeSeq struct{ Key, Seq int64 }

// Changes is everything that differs from the Changes taken before. Each record appears once, as
// it is now, whether it is new or not. Every change has an event.
//
// The memory of Containers and Events is used again once the next Changes is taken.
type Changes struct {
	Settings []SettingsVersion
	Nodes    []Node
	// NodeSeqs holds the nodes of which only the Seq has changed.
	NodeSeqs []NodeSeq
	// DeletedNodes holds keys. Apply it before Nodes, since an id may come back under a new key.
	DeletedNodes []int64
	Apps         []App
	// RetiredApps holds the keys of ended apps whose last container has ended. They have left the
	// scheduler's memory, are not loaded again, and may be pruned.
	RetiredApps []int64
	Requests    []Request
	Containers  []Container
	Abandoned   []Abandoned
	// Retries alone may have several records of one index, of which the last holds.
	Retries []RetryRecord
	// Reservations replace whatever their nodes had. ClearedReservations holds node keys.
	Reservations        []Reservation
	ClearedReservations []int64
	// CreatedQueues and RemovedQueues hold the paths of queues made on demand.
	CreatedQueues []string
	RemovedQueues []string
	Usage         []Usage
	// ForgottenUsers holds the keys of histories. It alone may change without an event, and then comes
	// with the next one. Apply it before UserHistories.
	ForgottenUsers []int64
	UserHistories  []UserHistory
	Events         []Event
	// Before is where the counters stood at the last Changes: a record with a higher key is new.
	Before   Counters
	Counters Counters
}

// Empty reports whether there is nothing to commit. Every change has an event, but for the retirement of an
// app whose dependents were told in a later command. That may wait for the next commit.
func (c *Changes) Empty() bool { return len(c.Events) == 0 && len(c.RetiredApps) == 0 }

// State is what a scheduler is loaded from: every node, reservation and user's history, the apps that are not
// retired with their requests that are not archived and their retries, and the active containers. Each list is sorted by key, and
// Queues, the paths of the queues made on demand, alphabetically.
type State struct {
	Nodes         []Node
	Apps          []App
	Requests      []Request
	Retries       []RetryRecord
	Containers    []Container
	Reservations  []Reservation
	Queues        []string
	UserHistories []UserHistory
	Counters      Counters
}
