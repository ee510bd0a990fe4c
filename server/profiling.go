package server

import (
	"net/http"
	"net/http/pprof"

	"github.com/labstack/echo/v4"

	"example.com/bobbin/server/internal/auth"
)

// ProfilingOptions set whether the server offers profiles.
type ProfilingOptions struct {
	// Enabled serves Go's profiles below /debug/pprof/, to admins.
	Enabled bool
}

// mountProfiling leaves out pprof's cmdline, which would show a database's password.
func (s *Server) mountProfiling() {
	if !s.options.Profiling.Enabled {
		return
	}
	for path, handler := range map[string]http.HandlerFunc{"": pprof.Index, ":name": pprof.Index, "profile": pprof.Profile, "trace": pprof.Trace} {
		s.route(http.MethodGet, "/debug/pprof/"+path, auth.Admin, echo.WrapHandler(handler))
	}
}
