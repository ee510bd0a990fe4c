package server

import (
	"time"

	"github.com/labstack/echo/v4"
)

const (
	largePageBytes    = 64 << 10
	pausePerHeartbeat = 2 * time.Millisecond
	maxPagePause      = 500 * time.Millisecond
)

// pagePause is how long to hold back a page of this size, during which so many heartbeats arrived.
func pagePause(bytes, heartbeats int64) time.Duration {
	if bytes < largePageBytes {
		return 0
	}
	return min(time.Duration(heartbeats)*pausePerHeartbeat, maxPagePause)
}

// paced keeps a client that reads one large page after another from taking a core from the nodes.
// It gets about a twentieth of one beside 10,000 heartbeats a second, and all of one on a quiet server.
func (s *Server) paced(list echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		before := s.heartbeats.Load()
		err := list(c)
		// The end of a chunked reply leaves only when the handler returns.
		time.Sleep(pagePause(c.Response().Size, s.heartbeats.Load()-before))
		return err
	}
}
