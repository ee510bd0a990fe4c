package server

import (
	"time"

	"github.com/labstack/echo/v4"

	"example.com/bobbin/openapi"
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/server/internal/wire"
)

// @ID			sendHeartbeat
// @Summary		Report a node's state, and get its work
// @Description	The report is applied first, and then the node is offered work. The reply holds every container that the
// @Description	node has not acknowledged and every one that it must stop, so a lost or repeated message does no harm.
// @Description	Acknowledge a container by listing it in `running` or `completed`. With `wait_ms`, a reply that would be
// @Description	empty waits for work, for at most half of the setting `node_expiry_ms`.
// @Description	Send the example twice: the first reply assigns containers, and the second call reports one complete.
// @Tags		heartbeats
// @Param		id			path		string				true	"The node."	example(example-node)
// @Param		heartbeat	body		openapi.Heartbeat	false	"The report."
// @x-body		{"utilization": {"cpu": 0.35, "memory": 0.6}, "completed": [{"id": "c-example", "exit_code": 0}]}
// @Success		200			{object}	openapi.HeartbeatReply	"What the node must do."
// @Failure		409			{object}	openapi.Problem			"The node must register again (`node_lost`), or another process has (`stale_incarnation`)."
// @Router		/nodes/{id}/heartbeat [post]
func (s *Server) heartbeat(c echo.Context) error {
	body, err := wire.Body(c.Request())
	if err != nil {
		return err
	}
	beat, wait, err := s.decodeHeartbeat(c.Param("id"), body)
	if err != nil {
		return err
	}
	orders, err := s.engine.Heartbeat(contextOf(c), &beat, wait)
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderContentType, echo.MIMEApplicationJSON)
	buffer := takeMessageBuffer()
	defer buffer.release()
	s.fillReply(&buffer.reply.HeartbeatReply, &beat, &orders)
	return wire.EncodeReply(c.Response(), &buffer.reply)
}

// decodeHeartbeat returns a node's report, and how long an empty reply may wait.
func (s *Server) decodeHeartbeat(nodeID string, body []byte) (model.Heartbeat, time.Duration, error) {
	s.heartbeats.Add(1)
	beat, waitMS, err := wire.Heartbeat(nodeID, body)
	if err != nil {
		return beat, 0, err
	}
	s.addWritten(beat.Completed)
	return beat, time.Duration(waitMS) * time.Millisecond, nil
}

// fillReply turns a node's orders into the reply to its heartbeat.
func (s *Server) fillReply(reply *openapi.HeartbeatReply, beat *model.Heartbeat, orders *model.Orders) {
	if orders.OffSwitchLimitHit != nil {
		s.log.Debug("a heartbeat reached the off-switch limit", "node", beat.NodeID, "count", *orders.OffSwitchLimitHit)
	}
	wire.Orders(reply, orders, beat)
	for i := range reply.Assignments {
		container := &reply.Assignments[i]
		if container.RequestID == openapi.MasterRequestID {
			container.Token = s.signer.MasterToken(container.ID)
		}
		if container.Gang != nil && orders.Assignments[i].Spec.MPI {
			container.Gang.MPIKey = s.signer.GangKey(container.AppID, container.RequestID, container.Attempt)
		}
	}
	reply.Entries = s.entries.waitingFor(beat.NodeID)
}
