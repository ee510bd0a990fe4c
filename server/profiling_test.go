package server_test

import (
	"net/http"
	"strings"
	"testing"

	"example.com/bobbin/server"
	"example.com/bobbin/server/servertest"
)

func TestProfilesAreOffUnlessAskedFor(t *testing.T) {
	t.Parallel()
	servertest.Start(t).Raw(http.MethodGet, "/debug/pprof/heap", nil).Refused(http.StatusNotFound)
}

func TestProfilesAreForAdminsAlone(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.Auth, func(_ testing.TB, options *server.Options) { options.Profiling = true })
	others := []*servertest.Client{s.As("vic", "viewer"), s.As("ann", "user"), s.As("n1", "node")}
	for path, start := range map[string]string{
		"": "<html>", "heap?debug=1": "heap profile", "profile?seconds=1": "\x1f\x8b", "trace?seconds=0.01": "go 1.",
	} {
		path = "/debug/pprof/" + path
		if body := s.Raw(http.MethodGet, path, nil).Want(http.StatusOK).Body; !strings.HasPrefix(string(body), start) {
			t.Errorf("%s starts with %.20q, not %q", path, body, start)
		}
		s.With("").Raw(http.MethodGet, path, nil).Refused(http.StatusUnauthorized)
		for _, other := range others {
			other.Raw(http.MethodGet, path, nil).Refused(http.StatusForbidden)
		}
	}
	s.Raw(http.MethodGet, "/debug/pprof/cmdline", nil).Want(http.StatusNotFound)
}
