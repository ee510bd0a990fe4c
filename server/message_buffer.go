package server

import (
	"bytes"
	"io"
	"sync"

	"example.com/bobbin/openapi"
)

// A messageBuffer is room for a heartbeat or a reply. It is taken only while one is read or written, since most nodes are quiet.
type messageBuffer struct {
	text  bytes.Buffer
	start io.LimitedReader
	reply openapi.StreamReply
}

// maxReusedAssignments bounds the room that a messageBuffer keeps, as smallBodyBytes does for its text.
const maxReusedAssignments = 128

var messageBuffers = sync.Pool{New: func() any { return new(messageBuffer) }}

func takeMessageBuffer() *messageBuffer { return messageBuffers.Get().(*messageBuffer) }

func (m *messageBuffer) release() {
	if assignments := m.reply.Assignments; m.text.Cap() <= smallBodyBytes && cap(assignments) <= maxReusedAssignments {
		m.text.Reset()
		clear(assignments)
		m.start.R = nil
		m.reply = openapi.StreamReply{HeartbeatReply: openapi.HeartbeatReply{Assignments: assignments[:0]}}
		messageBuffers.Put(m)
	}
}
