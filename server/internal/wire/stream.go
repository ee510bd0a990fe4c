package wire

import (
	"cmp"
	"io"
	"maps"
	"slices"

	"example.com/bobbin/openapi"
	"example.com/bobbin/scheduler/model"
)

// What a node is asked to keep between replies. Past either, the programs used longest ago are forgotten.
const (
	maxKeptPrograms = 64
	maxKeptBytes    = 16 << 20
)

// KeptPrograms knows which programs the node at the other end of one stream has. A program is a
// request's command, env, script and peers.
type KeptPrograms struct {
	byKey map[programKey]*keptProgram
	bytes int
	uses  int64
}

// programKey holds a gang's peers by their place in memory, since the core makes a new list when they change.
type programKey struct {
	request int64
	peers   *string
}

type keptProgram struct {
	// id is the assignment that brought it.
	id       string
	bytes    int
	lastUsed int64
}

// Shorten turns the reply that was made from orders into one that sends no program a second time.
func (k *KeptPrograms) Shorten(short *openapi.StreamReply, orders *model.Orders) {
	for i := range short.Assignments {
		assigned, view := &short.Assignments[i], &orders.Assignments[i]
		if assigned.Input != "" {
			delete(assigned.Env, openapi.InputVariable)
		}
		if assigned.Gang != nil {
			for name := range assigned.Gang.Variables() {
				delete(assigned.Env, name)
			}
		}
		if len(view.Spec.Command)+len(view.Spec.Env)+len(view.Spec.Script)+len(view.Peers) == 0 {
			continue
		}
		program := k.use(view)
		if program.id == "" {
			program.id = assigned.ID
			short.Keep = append(short.Keep, assigned.ID)
			continue
		}
		assigned.SameAs, assigned.Command, assigned.Env, assigned.Script, assigned.Peers = program.id, nil, nil, "", nil
	}
	short.Forget = k.trim()
}

// use returns the container's program, which has no id if it is new.
func (k *KeptPrograms) use(view *model.Assignment) *keptProgram {
	key := programKey{request: view.RequestKey}
	if len(view.Peers) > 0 {
		key.peers = &view.Peers[0]
	}
	program := k.byKey[key]
	if program == nil {
		if k.byKey == nil {
			k.byKey = map[programKey]*keptProgram{}
		}
		program = &keptProgram{bytes: view.Spec.AssignmentBytes() + model.TextBytes(view.Peers...)}
		k.byKey[key] = program
		k.bytes += program.bytes
	}
	k.uses++
	program.lastUsed = k.uses
	return program
}

func (k *KeptPrograms) trim() (forgotten []string) {
	full := func() bool { return len(k.byKey) > maxKeptPrograms || k.bytes > maxKeptBytes }
	if !full() {
		return nil
	}
	oldestFirst := func(a, b programKey) int { return cmp.Compare(k.byKey[a].lastUsed, k.byKey[b].lastUsed) }
	for _, key := range slices.SortedFunc(maps.Keys(k.byKey), oldestFirst) {
		if !full() {
			break
		}
		forgotten = append(forgotten, k.byKey[key].id)
		k.bytes -= k.byKey[key].bytes
		delete(k.byKey, key)
	}
	return forgotten
}

// Lists and maps that are only ever written as empty.
var (
	noAssignments = []openapi.Container{}
	noStops       = []openapi.Stop{}
	noWords       = []string{}
	noVariables   = map[string]string{}
)

// EncodeReply is Encode for a node's reply, which is written too often to be copied and searched for
// nil lists. It fills in those of the reply itself. With only its HeartbeatReply set, it writes just that.
func EncodeReply(w io.Writer, reply *openapi.StreamReply) error {
	if reply.Problem != nil {
		return Encode(w, reply)
	}
	if reply.Assignments == nil {
		reply.Assignments = noAssignments
	}
	if reply.Stop == nil {
		reply.Stop = noStops
	}
	for i := range reply.Assignments {
		assigned := &reply.Assignments[i]
		if assigned.Command == nil {
			assigned.Command = noWords
		}
		if assigned.Env == nil {
			assigned.Env = noVariables
		}
	}
	return encodeAsItIs(w, reply)
}
