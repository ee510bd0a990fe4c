// Package scheduler decides what runs where. It is a deterministic state machine: commands and the
// time go in, and results and model.Changes come out. It does no I/O, reads no clock, starts no
// goroutine and takes no lock. It is not an API.
//
// A command either refuses with a *model.Error and changes nothing, or applies whole. The caller
// checks the shape of the input (id syntax, lengths, ranges), and the core checks whatever depends on
// the settings or the state. A retired app and an ended container are unknown here: the store has them.
//
// docs/scheduling.md, sharing.md and orders.md give the rules, and the scripts in testdata play each of them.
// This comment says how the code is put together.
//
// # The objects
//
// On the left is what users and admins make. Each partition is scheduled on its own, so it has its
// own totals for every queue, user and app, which are on the right.
//
//	                                 partition ─── rack ─── node
//	                                     │                   │ │
//	queue ─────── one in each ────── partitionQueue          │ │
//	  │                                  │   (a leaf)        │ │
//	  │                              partitionUser           │ │
//	  │                                  │                   │ │
//	app ───── one in each it uses ── partitionApp            │ │
//	  │                                  │                   │ │
//	request ───────── owner ─────────────┘                   │ │
//	  ├── container ─────────────────────────────────────────┘ │
//	  └── reservation, claim ──────────────────────────────────┘
//
// A request's indexes that need a container are pending. They are also ready once nothing but room and
// their turn stands in the way, as far as max_running goes. request.charge adds containers to a ledger (allocated, reserved,
// claimed or pending) of the request's app, its user, and every queue above them.
//
// # The parts
//
// Scheduler has only the commands and the views. The work is done by parts, each of which owns its
// state and is given only the parts that it calls. A file's prefix names its subject.
//
//	command_*, view*  Scheduler's methods
//	state_*           the objects, and the tables that take them through their lives: nodeTable,
//	                  nodeTracker, containerTable, appTable, queueTable, partitionTable; clock; journal
//	verdict*          question and verdict: may this request start here, and if not, why?
//	index*            requestIndex: whose turn is it, among the requests that can use an offer?
//	order_*           userHistories, and the keys of the orders shortest and fair_share
//	place*            placer and offer: from verdicts to containers and reservations
//	reserve*, gang_*  keptRoom: reservations, claims, backfill, and the waiting gang
//	retry_*           where failed work runs again: retryWait, streak, and the nodes that an app avoids
//	preempt*          preemptor: rounds that choose victims and make claims
//	explain*          verdicts put into words
//	check*            Check, which works everything out again, for tests
//
// # The verdict
//
// To learn whether a request may start, a part builds a question, which is a request, a horizon and the
// causes to waive, and asks for its verdict on a node:
//
//	who asks                           horizon
//	placing, gangs, explain            rightNow
//	starting in a reservation or claim inKeptRoom
//	preemption                         afterPreemption
//	whether a reservation may stay     besideMasters
//	whether a request is possible      whenEmpty
//
// Room is kept for waiting work in four ways, and the verdict knows them all. A reservation keeps one
// node's room for one container. The first waiting gang keeps room across the partition. A claim keeps
// what preemption frees. A hold-back lasts for one walk, and keeps the room under a queue's maximum for
// an earlier request. Two functions ask what would hold if some of that gave way, and add up the room
// themselves: shortage.isKeptOut and reservationsInGangsWay.
//
// # One heartbeat
//
//  1. Scheduler.Heartbeat has the nodeTracker apply the report. Containers start and end, and each
//     end frees room on the node and may make an index pending again.
//  2. appTable.settle works out what that means for the apps: a gang breaks, a master opens the way for
//     its work, an app ends. Every command ends with settle.
//  3. placer.offerNode makes an offer of the node's room. A request for which the node has been
//     keeping room goes first. Otherwise placer.walk goes down the queue tree, least used queue first.
//  4. In a leaf, searchIndex finds the first request in turn for which offer.decide does anything.
//     decide reads the verdict: with no cause it places a container, and for lack of room it may
//     reserve the node.
//  5. placer.carryOut does it, and the walk starts again from the root, since the queues' usage has
//     changed. That goes on until a walk finds nothing or the heartbeat's limits are reached.
//  6. The reply lists every container that the node has yet to start or stop. The journal has noted
//     each changed record, and the caller commits TakeChanges before it sends the reply.
//
// In global mode the offer is the whole partition. The walk is the same, and decide also picks the node.
// If the request does not prefer that node, placer.yieldNode looks for one that does.
//
// # One preemption
//
//  1. Work waits, so the preemptor's timer is armed. When it fires, the next Schedule begins a round.
//  2. The round withdraws the last round's victims and claims, and works out each queue's due. It renews
//     the claims whose room has been freed, and lists the starved queues: the leaves below their dues.
//  3. For each container that one of them waits for, a victimSearch ranks the nodes by the cost of
//     making room. On each, a victimChoice marks as leaving the containers that preempt_rights.go allows,
//     until the verdict at the horizon afterPreemption has no cause. It tries the mildest severity first,
//     which says how far a victim's queue may fall. The cheapest node gets a claim, and its victims stay
//     marked. At the end, victims that larger ones have made needless are let off.
//  4. The victims' apps are warned. Later rounds choose the same victims again while the need lasts,
//     and the round at the end of their grace stops them.
//  5. Their node reports that they have gone. The claim has kept that room from everybody else, and
//     startableOn gives it to the request.
//
// A round that outlasts its budget pauses, and any command may run before it goes on.
//
// # What keeps the caches true
//
// The records in package model are the truth. Everything else is derived from them, and Load and a
// change to the queues derive it afresh by the same code. Between those, three rules keep it true.
//
//   - Each derived value has one function that brings it in line, which whoever changes its inputs
//     calls: request.update for a request's totals and its place in the index, node.updateRoom for a
//     node's room, and nodeTable.update for a node's record.
//   - Those functions report to state_stale.go what has happened. Only that file knows which caches
//     this outdates, and which work it makes due. A cache is reset there, or keeps the version that
//     it was computed at.
//   - The index may be optimistic and never pessimistic. It may show a request too early or too
//     often, since every request that it shows gets a verdict. It never hides one that could start.
//     The one request that its class may hide is a leaf's newHolder, and searchIndex makes up for that.
//
// The tests hold all three. Check runs after every command of the scripts and of the random histories,
// and a twin that scans every request in place of the index must decide exactly alike. The histories
// also pause rounds, restart from a database, and hold explain to what placing does. "go test -soak 5m"
// runs each random test on new seeds for that long.
//
// # Where a change goes
//
//   - A rule on which nodes a request may use: a cause, a case in question.refusal, and its words in
//     explain_limits.go. Add it to request.constrained too, and call partition.refusalLifted when it
//     ends. That is enough for it to hold everywhere. If many requests will wait because of it, make
//     it part of their shape, as the selector is, so that the index passes over them all at once.
//   - A limit on a user or a queue: a cause, a rule in verdict_limits.go, and its words in sayLimit.
//     Report its lifting in state_stale.go, so that placing is tried again.
//   - A reason why an app or a request starts nothing: app.mayStart or request.wanted, and its
//     words in reasonsNotToStart or explainRequest.
//   - An order in a leaf: an entry in appOrders, whose key changes in one of the three ways of appOrder,
//     and its name in package config.
package scheduler
