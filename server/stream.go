package server

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/labstack/echo/v4"

	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/server/internal/engine"
	"example.com/bobbin/server/internal/wire"
)

// @ID			openNodeStream
// @Summary		Send heartbeats over a WebSocket
// @Description	Each text message from the node is a Heartbeat, and means what it does by POST. The server answers each with one
// @Description	StreamReply, in order. A heartbeat that waits is answered as soon as the next arrives. A request's command, env,
// @Description	script and peers come once, and later assignments name the first by `same_as`. The server closes the stream with 1008
// @Description	when its token is revoked or expires, 1001 when it stops, and 1013 after a problem with the status 503.
// @Description	Nothing is lost with a stream: open another, and report again.
// @Tags		heartbeats
// @Param		id	path		string				true	"The node."	example(example-node)
// @Success		101	{object}	openapi.StreamReply	"The stream is open. This is the form of the server's messages."
// @Failure		426	{object}	openapi.Problem		"The request is not a WebSocket's handshake."
// @Router		/nodes/{id}/stream [get]
func (s *Server) openNodeStream(c echo.Context) error {
	socket, err := s.upgrade(c)
	if err != nil {
		return err
	}
	stream := &nodeStream{server: s, socket: socket, nodeID: strings.Clone(c.Param("id"))}
	// The handler returns, so that the request and its deep stack are not kept for the node's whole life.
	go stream.serve()
	return nil
}

// nodeStream is the server's end of one node's stream. A node that stalls blocks only its goroutines.
type nodeStream struct {
	server *Server
	socket *socket
	nodeID string
	// programs belongs to the goroutine of a held reply while there is one, and otherwise to serve.
	programs wire.KeptPrograms
	// finishHeld, if set, ends the wait of the last heartbeat, and returns when its reply is written.
	finishHeld func()
}

func (n *nodeStream) serve() {
	n.server.streams.Add(1)
	defer n.server.streams.Add(-1)
	defer n.socket.end(websocket.StatusNormalClosure, "")
	defer n.survivePanic()
	for {
		_, message, err := n.socket.Reader(context.Background())
		if err != nil {
			return
		}
		n.answer(message)
	}
}

// survivePanic does for the stream's goroutines what net/http does for a handler.
func (n *nodeStream) survivePanic() {
	if cause := recover(); cause != nil {
		n.server.log.Error("a node's stream failed", "node", n.nodeID, "panic", cause, "stack", string(debug.Stack()))
		n.socket.end(websocket.StatusInternalError, "the server failed; its log has the cause")
	}
}

// answer applies one heartbeat. It leaves a reply that is held to another goroutine, so that the
// next heartbeat can overtake it.
func (n *nodeStream) answer(message io.Reader) {
	var orders model.Orders
	var held *engine.HeldReply
	beat, wait, err := n.read(message)
	if err == nil {
		orders, held, err = n.server.engine.Report(n.socket.ctx, &beat, wait)
	}
	if n.finishHeld != nil {
		n.finishHeld()
		n.finishHeld = nil
	}
	if held == nil {
		n.reply(&beat, &orders, err)
	} else {
		n.replyLater(beat, held)
	}
}

func (n *nodeStream) replyLater(beat model.Heartbeat, held *engine.HeldReply) {
	ctx, endWait := context.WithCancel(n.socket.ctx)
	written := make(chan struct{})
	n.finishHeld = func() {
		endWait()
		<-written
	}
	go func() {
		defer close(written)
		defer n.survivePanic()
		orders, err := held.Await(ctx)
		n.reply(&beat, &orders, err)
	}()
}

// read ends the stream when a message cannot be read to its end.
func (n *nodeStream) read(message io.Reader) (model.Heartbeat, time.Duration, error) {
	buffer := takeMessageBuffer()
	defer buffer.release()
	buffer.start = io.LimitedReader{R: message, N: smallBodyBytes}
	length, err := buffer.text.ReadFrom(&buffer.start)
	if err == nil && length == smallBodyBytes {
		err = n.readLarge(&buffer.text, message)
	}
	if err != nil {
		n.socket.end(websocket.StatusTryAgainLater, "the message could not be read")
		return model.Heartbeat{}, 0, context.Canceled
	}
	return n.server.decodeHeartbeat(n.nodeID, buffer.text.Bytes())
}

// readLarge reads the rest of a message under the limits of a large body.
func (n *nodeStream) readLarge(body *bytes.Buffer, message io.Reader) error {
	giveBack, err := n.server.largeBodies.take(bodySender{caller: n.socket.token, route: n.nodeID})
	if err != nil {
		return err
	}
	defer giveBack()
	defer time.AfterFunc(n.server.options.ClientTimeout, func() {
		n.socket.end(websocket.StatusTryAgainLater, "the message did not arrive in time")
	}).Stop()
	_, err = body.ReadFrom(message)
	return err
}

func (n *nodeStream) reply(beat *model.Heartbeat, orders *model.Orders, refusal error) {
	if n.socket.ctx.Err() != nil {
		return
	}
	buffer := takeMessageBuffer()
	defer buffer.release()
	reply := &buffer.reply
	if refusal != nil {
		reply.Problem = n.server.problemOfCause(refusal, "node", n.nodeID)
	} else {
		n.server.fillReply(&reply.HeartbeatReply, beat, orders)
		n.programs.Shorten(reply, orders)
	}
	err := wire.EncodeReply(&buffer.text, reply)
	if err == nil {
		err = n.socket.Write(context.Background(), websocket.MessageText, buffer.text.Bytes())
	}
	// A server that does not lead passes a new stream on to the one that does, but cannot move this one.
	if err != nil || reply.Problem != nil && reply.Problem.Status == http.StatusServiceUnavailable {
		n.socket.end(websocket.StatusTryAgainLater, "open another stream")
	}
}
