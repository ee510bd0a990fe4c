// Package openapi holds the wire types of Bobbin's REST API and the documents that describe it. It
// imports only the standard library. Its names, like the routes, keep working across releases.
//
// States, reasons and event types are open strings: a later release may add values. It may also add
// fields to any struct, so name the fields in a literal, and do not compare structs with ==.
package openapi

// BasePath is the prefix of every route of the API.
const BasePath = "/api/v1"

// Limits that every server holds to.
const (
	// MaxBodyBytes is the size of the largest request body.
	MaxBodyBytes = 4 << 20
	// DefaultLimit and MaxLimit bound the items on one page of a list.
	DefaultLimit = 100
	MaxLimit     = 1000
)

// The resources that every cluster has, and the one that is declared by default.
const (
	MemoryMB = "memory_mb"
	Vcores   = "vcores"
	GPU      = "gpu"
)

// Resources is a whole amount for each resource name. A missing name is 0.
type Resources map[string]int64

// List is one page of a list.
type List[T any] struct {
	// The items of this page, in a stable order.
	Items []T `json:"items"`
	// The cursor to pass as `after`. It is absent on the last page.
	Next string `json:"next,omitempty" example:"100"`
}

// Status is the reply of the health checks.
type Status struct {
	// Always "ok".
	Status string `json:"status" example:"ok"`
	// The server's release.
	Version string `json:"version" example:"v1.0.0"`
}
