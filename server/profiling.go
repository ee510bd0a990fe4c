package server

import (
	"net/http"
	"net/http/pprof"

	"github.com/labstack/echo/v4"

	"example.com/bobbin/server/internal/auth"
)

// mountProfiling leaves out pprof's cmdline, which would show a database's password.
func (s *Server) mountProfiling() {
	if !s.options.Profiling {
		return
	}
	for path, handler := range map[string]http.HandlerFunc{"": pprof.Index, ":name": pprof.Index, "profile": pprof.Profile, "trace": pprof.Trace} {
		s.route(http.MethodGet, "/debug/pprof/"+path, auth.Admin, echo.WrapHandler(handler))
	}
}
