// Command each is a small framework. It runs a program once for each input, and when a run goes
// wrong it tries that input again on another node. docs/frameworks.md walks through it.
//
//	each PROGRAM INPUT...
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"

	"example.com/bobbin/openapi"
	"example.com/bobbin/openapi/client"
)

const (
	maxTries = 3
	leaseMS  = 60_000
	waitMS   = 10_000
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: each PROGRAM INPUT...")
	}
	api, err := client.New(client.Config{
		Server: os.Getenv("BOBBIN_SERVER"), Token: os.Getenv("BOBBIN_TOKEN"), CAFile: os.Getenv("BOBBIN_CA_FILE"),
	})
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err = each(ctx, api, os.Args[1], os.Args[2:])
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func each(ctx context.Context, api *client.Client, program string, inputs []string) error {
	// The lease fails the app, and so frees its containers, if this process dies.
	app, err := api.Submit(ctx, openapi.AppSpec{Name: "each", LeaseMS: leaseMS})
	if err != nil {
		return err
	}
	d := driver{program: program, open: map[string]task{}}
	for _, input := range inputs {
		d.ask(task{input: input})
	}
	outcome := d.drive(ctx, api, app.ID)
	ending := openapi.FinishSpec{State: openapi.AppSucceeded}
	if outcome != nil {
		ending = openapi.FinishSpec{State: openapi.AppFailed, Diagnostics: outcome.Error()}
	}
	if _, err := api.Finish(context.WithoutCancel(ctx), app.ID, ending); outcome == nil {
		return err
	}
	return outcome
}

type task struct {
	input string
	// badNodes are where it has gone wrong.
	badNodes []string
}

type driver struct {
	program string
	// open holds the tasks that have not ended, by request id.
	open   map[string]task
	unsent []openapi.RequestSpec
	asked  int
}

// ask makes a request for one try of a task.
func (d *driver) ask(t task) {
	id := fmt.Sprint("try-", d.asked)
	d.asked++
	d.open[id] = t
	d.unsent = append(d.unsent, openapi.RequestSpec{
		ID:           id,
		Resources:    openapi.Resources{openapi.MemoryMB: 256, openapi.Vcores: 1},
		Command:      []string{d.program, t.input},
		ExcludeNodes: t.badNodes,
		// This framework replaces its own containers, so Bobbin must not do so too.
		Replace: new(false),
	})
}

func (d *driver) drive(ctx context.Context, api *client.Client, appID string) error {
	for cursor := ""; len(d.open) > 0; {
		reply, err := api.Allocate(ctx, appID, openapi.Allocate{Requests: d.unsent, After: cursor, WaitMS: waitMS})
		if err != nil {
			return err
		}
		if reply.Ended() {
			return fmt.Errorf("the app has ended as %s", reply.State)
		}
		d.unsent, cursor = nil, reply.Next
		for _, container := range reply.Containers {
			if err := d.note(&container); err != nil {
				return err
			}
		}
	}
	return nil
}

// note acts on a container that has changed.
func (d *driver) note(container *openapi.Container) error {
	t, open := d.open[container.RequestID]
	if !open || container.Active() {
		return nil
	}
	delete(d.open, container.RequestID)
	log.Printf("%q %s on %s", t.input, container.State, container.NodeID)
	if container.State == openapi.ContainerSucceeded {
		return nil
	}
	if t.badNodes = append(t.badNodes, container.NodeID); len(t.badNodes) == maxTries {
		return fmt.Errorf("%q went wrong on %d nodes", t.input, maxTries)
	}
	d.ask(t)
	return nil
}
