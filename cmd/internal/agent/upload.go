package agent

import (
	"context"
	"io"
	"net/http"
	"time"

	"example.com/bobbin/openapi"
	"example.com/bobbin/openapi/client"
	"example.com/bobbin/store/output"
)

const (
	concurrentUploads = 8
	uploadChunkBytes  = 1 << 20
	// uploadPause gathers a running container's small writes into one call.
	uploadPause = 50 * time.Millisecond
	// uploadBytesPerSecond keeps a running container that floods its output from flooding the server.
	uploadBytesPerSecond = 32 << 20
	// storeAttempts is how often a result waits for a server that cannot write output to its disk.
	storeAttempts = 4
)

var streams = [...]string{openapi.StreamStdout, openapi.StreamStderr}

// delivery is how far a container's output has reached the server.
type delivery struct {
	sent [len(streams)]int64
	// pending says that there may be more than the upload in progress, if any, will send.
	pending, uploading bool
	notBefore          time.Time
	failures           int
}

func (d *delivery) idle() bool { return !d.pending && !d.uploading }

// upload is the result of one pass over a container's streams.
type upload struct {
	task  *task
	sent  [len(streams)]int64
	bytes int64
	err   error
}

// deliverOutput sends what the container has written, after any upload of its that is in progress.
func (a *Agent) deliverOutput(t *task) {
	d := &t.delivery
	if d.pending = d.uploading; d.uploading {
		return
	}
	d.uploading = true
	result, pause, cutShort := upload{task: t, sent: d.sent}, time.Until(d.notBefore), t.ended
	if d.failures > 0 {
		cutShort = nil
	}
	a.workers.Go(func() {
		select {
		case <-time.After(pause):
		case <-cutShort:
		case <-a.background.Done():
		}
		a.uploadSlots <- struct{}{}
		for i := 0; i < len(streams) && result.err == nil; i++ {
			result.err = result.send(a.background, a.Client, a.home.Stream(t.id, streams[i]), &result.sent[i])
		}
		<-a.uploadSlots
		select {
		case a.uploads <- result:
		case <-a.background.Done():
		}
	})
}

// send uploads one stream from *sent on, and moves *sent along.
func (u *upload) send(ctx context.Context, server *client.Client, stream output.Stream, sent *int64) error {
	section, err := stream.Open(*sent)
	if err != nil {
		return err
	}
	defer section.Close()
	chunk := make([]byte, min(section.End-section.Start, uploadChunkBytes))
	for offset := section.Start; offset < section.End; offset = *sent {
		part := chunk[:min(section.End-offset, uploadChunkBytes)]
		if _, err := io.ReadFull(section, part); err != nil {
			return err
		}
		err := server.AppendLogs(ctx, u.task.id, client.LogsPart{Stream: stream.Name, Offset: offset, Skip: offset > *sent, Data: part})
		if client.CodeOf(err) == openapi.CodeOutputGap && *sent > 0 {
			// The server has lost what it had, or is another one after a failover.
			*sent = 0
			return u.send(ctx, server, stream, sent)
		}
		if err != nil {
			return err
		}
		*sent = offset + int64(len(part))
		u.bytes += int64(len(part))
	}
	return nil
}

func (a *Agent) uploaded(result upload) {
	t, now := result.task, time.Now()
	d := &t.delivery
	d.uploading, d.sent = false, result.sent
	switch {
	case result.err == nil:
		d.failures = 0
		d.notBefore = now.Add(max(uploadPause, time.Duration(result.bytes)*time.Second/uploadBytesPerSecond))
	case t.exit == nil || d.worthRetrying(result.err):
		d.pending, d.notBefore = true, now.Add(retryPause(d.failures))
		d.failures++
	default:
		d.pending = false
		t.exit.AddDiagnostics("some of its output did not reach the server: " + result.err.Error())
		a.Log.Warn("giving up on a container's output", "container", t.id, "error", result.err)
	}
	if d.pending {
		a.deliverOutput(t)
	}
	a.reportIfSettled(t)
}

// worthRetrying says whether an ended container's result should wait for another upload. It should
// as long as the result itself could not be delivered either.
func (d *delivery) worthRetrying(err error) bool {
	if client.CodeOf(err) == openapi.CodeOutputNotStored {
		return d.failures < storeAttempts
	}
	return client.Temporary(err) || client.StatusOf(err) == http.StatusUnauthorized
}
