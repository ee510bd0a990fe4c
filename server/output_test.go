package server_test

import (
	"net/http"
	"strings"
	"testing"

	"example.com/bobbin/openapi"
	"example.com/bobbin/server/servertest"
)

// containerWithOutput starts a container of user on a new node, and returns its id and the path of its logs.
func containerWithOutput(user, node *servertest.Client) (id, logs string) {
	submitAsks(user, askFor("w", 1, 1024))
	id = playNode(node, "n1", 1024).beat().Assignments[0].ID
	logs = "/containers/" + id + "/logs"
	node.Call(http.MethodPost, logs, "hello ").Want(http.StatusNoContent)
	return id, logs
}

func wantOutput(t *testing.T, reply *servertest.Reply, body, offset, complete string) {
	t.Helper()
	gotOffset, gotComplete := reply.Header.Get(openapi.OutputOffsetHeader), reply.Header.Get(openapi.OutputCompleteHeader)
	if reply.Status != http.StatusOK || string(reply.Body) != body || gotOffset != offset || gotComplete != complete {
		t.Errorf("got %d %q at %s, complete %s; want %q at %s, complete %s", reply.Status, reply.Body, gotOffset, gotComplete, body, offset, complete)
	}
}

func TestOutputIsStoredByOffsetAndSurvivesARestart(t *testing.T) {
	s := servertest.Start(t)
	id, logs := containerWithOutput(s.Client, s.Client)
	s.Call(http.MethodPost, logs+"?offset=0", "hello ").Want(http.StatusNoContent)
	s.Call(http.MethodPost, logs+"?offset=3", "lo <b>\x00\xff").Want(http.StatusNoContent)
	s.Call(http.MethodPost, logs+"?offset=50", "x").Refused(http.StatusConflict, openapi.CodeOutputGap, "11")
	s.Call(http.MethodPost, logs+"?stream=stderr&offset=50&skip=true", "late").Want(http.StatusNoContent)
	s.Call(http.MethodPost, logs+"?offset=11", strings.Repeat("x", openapi.MaxBodyBytes+1)).Refused(http.StatusRequestEntityTooLarge)
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		s.Call(method, logs+"?stream=../x", nil).Refused(http.StatusUnprocessableEntity, "stream")
		s.Call(method, logs+"?offset=-1", nil).Refused(http.StatusUnprocessableEntity, "offset")
		s.Call(method, "/containers/..%2F"+id+"/logs", nil).Refused(http.StatusNotFound)
	}
	s.Restart()
	wantOutput(t, s.Call(http.MethodGet, logs, nil), "hello <b>\x00\xff", "0", "false")
	wantOutput(t, s.Call(http.MethodGet, logs+"?offset=99&wait_ms=1", nil), "", "99", "false")
	wantOutput(t, s.Call(http.MethodGet, logs+"?stream=stderr", nil), "late", "50", "false")
	if got := servertest.Get[openapi.Container](s.Client, "/containers/"+id); got.StdoutBytes != 11 || got.StderrBytes != 54 {
		t.Errorf("the sizes are %d and %d", got.StdoutBytes, got.StderrBytes)
	}
}

func TestAFollowerWakesForOutputAndForTheEnd(t *testing.T) {
	s := servertest.Start(t)
	id, logs := containerWithOutput(s.Client, s.Client)
	follow := func(offset string, event func()) *servertest.Reply {
		replies := inBackground(func() *servertest.Reply { return s.Call(http.MethodGet, logs+"?wait_ms=600000&offset="+offset, nil) })
		// This wait lets the follower's begin first, as a rule. The result is the same if it has not.
		s.Call(http.MethodGet, logs+"?stream=stderr&wait_ms=50", nil).Want(http.StatusOK)
		event()
		return <-replies
	}
	wantOutput(t, follow("6", func() { s.Call(http.MethodPost, logs+"?offset=6", "world") }), "world", "6", "false")
	wantOutput(t, follow("11", func() {
		s.Call(http.MethodPost, "/nodes/n1/heartbeat", openapi.Heartbeat{Completed: []openapi.Completion{{ID: id}}})
	}), "", "11", "true")
	wantOutput(t, s.Call(http.MethodGet, logs+"?wait_ms=600000", nil), "hello world", "0", "true")
}

func TestOutputIsForItsUserAndAdmins(t *testing.T) {
	s := servertest.Start(t, servertest.Auth)
	ann, node := s.As("ann", openapi.RoleUser), s.As("n1", openapi.RoleNode)
	_, logs := containerWithOutput(ann, node)
	for _, reader := range []*servertest.Client{ann, s.Client} {
		wantOutput(t, reader.Call(http.MethodGet, logs, nil), "hello ", "0", "false")
	}
	for _, stranger := range []*servertest.Client{s.As("bob", openapi.RoleUser), s.As("eve", openapi.RoleViewer), node} {
		stranger.Call(http.MethodGet, logs+"?wait_ms=600000&offset=6", nil).Refused(http.StatusForbidden)
	}
	ann.Call(http.MethodPost, logs+"?offset=6", "forged").Refused(http.StatusForbidden)
}
