package yarn

import (
	"bytes"
	"context"
	"maps"
	"math"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"example.com/bobbin/scheduler"
	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/scheduler/resource"
	"example.com/bobbin/server/internal/wire"
)

// The reply for a large tree is reused for a time that grows with what it costs to make, so that
// polling takes a bounded part of the server however many queues and pollers there are.
const (
	largeTree     = 50
	reusePerQueue = 5 * time.Millisecond
	longestReuse  = 15 * time.Second
)

type treeCache struct {
	mu    sync.Mutex
	body  []byte
	until time.Time
	// version is that of the settings, whose change is always shown at once.
	version int64
}

// @ID			yarnScheduler
// @Summary		Read the queue tree
// @Description	With more than 50 queues, the usage shown may be 5 ms old for each queue, and at most 15 s.
// @Tags		yarn
// @Success		200	{object}	SchedulerReply	"The tree."
// @Router		/ws/v1/cluster/scheduler [get]
func (a *API) scheduler(c echo.Context) error {
	body, err := a.encodedTree(contextOf(c))
	if err != nil {
		return err
	}
	return c.JSONBlob(http.StatusOK, body)
}

func (a *API) encodedTree(ctx context.Context) ([]byte, error) {
	a.tree.mu.Lock()
	defer a.tree.mu.Unlock()
	committed, err := a.engine.Settings()
	if err != nil {
		return nil, err
	}
	if committed.Version == a.tree.version && time.Now().Before(a.tree.until) {
		return a.tree.body, nil
	}
	var settings config.Settings
	var views []model.QueueView
	err = a.engine.Do(ctx, func(core *scheduler.Scheduler, _ model.Time) error {
		settings, views = core.Settings(), core.Queues()
		return nil
	})
	if err != nil {
		return nil, err
	}
	var body bytes.Buffer
	if err := wire.Encode(&body, SchedulerReply{Scheduler{treeOf(&settings, views)}}); err != nil {
		return nil, err
	}
	if len(views) > largeTree {
		a.tree.body, a.tree.version = body.Bytes(), committed.Version
		a.tree.until = time.Now().Add(min(time.Duration(len(views))*reusePerQueue, longestReuse))
	}
	return body.Bytes(), nil
}

// branch is a queue with what its children need of it.
type branch struct {
	view *model.QueueView
	// own holds its settings, with the inherited ones filled in.
	own      config.Queue
	children map[string]*config.Queue
	reply    *Queue
}

// treeOf is given the views depth first, from root.
func treeOf(settings *config.Settings, views []model.QueueView) RootQueue {
	root := &branch{view: &views[0], own: settings.RootQueue()}
	root.own.Capacity, root.own.Preemptable = new(100.0), new(true)
	largest := resourceOf(largestContainer(settings, root.view.Shares[0].Maximum))
	root.reply = root.describe(root, root, largest)
	branches := map[string]*branch{model.RootQueue: root}
	for i := 1; i < len(views); i++ {
		dot := strings.LastIndexByte(views[i].Path, '.')
		parent := branches[views[i].Path[:dot]]
		b := &branch{view: &views[i], own: parent.child(views[i].Path[dot+1:])}
		if b.reply = b.describe(parent, root, largest); b.view.Leaf {
			b.describeLeaf(settings.Preemption.Enabled)
		}
		parent.reply.Queues.Queue = append(parent.reply.Queues.Queue, b.reply)
		branches[b.view.Path] = b
	}
	root.reply.Type = "capacityScheduler"
	return RootQueue{root.reply.QueueBasics, root.reply.Queues}
}

// largestContainer is max_allocation, and the size of the cluster for what that does not limit.
func largestContainer(settings *config.Settings, cluster resource.Map) resource.Map {
	largest := maps.Clone(cluster)
	maps.Copy(largest, settings.Scheduler.MaxAllocation)
	return largest
}

// child returns the settings of a child, which are the template's if it was made on demand.
func (b *branch) child(name string) config.Queue {
	if b.children == nil {
		b.children = map[string]*config.Queue{}
		for i := range b.own.Queues {
			b.children[b.own.Queues[i].Name] = &b.own.Queues[i]
		}
	}
	var child config.Queue
	if listed := b.children[name]; listed != nil {
		child = *listed
	} else {
		child = b.own.AutoCreate.Queue(name)
	}
	if child.Preemptable == nil {
		child.Preemptable = b.own.Preemptable
	}
	if child.MaxAppLifetimeMS == nil {
		child.MaxAppLifetimeMS = b.own.MaxAppLifetimeMS
	}
	return child
}

// javaLimit gives a limit as YARN does, where none is the largest int.
func javaLimit(limit int64) int64 {
	if limit == config.NoLimit {
		return math.MaxInt32
	}
	return min(limit, math.MaxInt32)
}
