package server

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"runtime/debug"
	"time"

	"github.com/labstack/echo/v4"

	"example.com/bobbin/server/internal/auth"
)

// mountMiddleware wraps every route. Middleware runs before tokens are checked, and sees the status
// that an error gets only after c.Error(err).
func (s *Server) mountMiddleware() {
	s.echo.HTTPErrorHandler = s.refuse
	s.echo.JSONSerializer = serializer{}
	s.echo.Use(s.observe)
	if !s.options.Auth {
		s.echo.Use(s.keepPagesOut())
	}
}

// observe turns a panic into an error, and logs each request at debug level.
func (s *Server) observe(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) (err error) {
		defer func() {
			if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // net/http compares it so too
				panic(cause)
			} else if cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		c.Response().Header().Set(echo.HeaderXContentTypeOptions, "nosniff")
		r := c.Request()
		if !s.log.Enabled(r.Context(), slog.LevelDebug) {
			return next(c)
		}
		start := time.Now()
		if err := next(c); err != nil {
			c.Error(err)
		}
		s.log.Debug("request", "method", r.Method, "path", r.URL.Path, "status", c.Response().Status,
			"caller", callerOf(c).Name, "took", time.Since(start))
		return nil
	}
}

func (s *Server) keepPagesOut() echo.MiddlewareFunc {
	var ownHost string
	if own, err := url.Parse(s.options.URL); err == nil {
		ownHost = own.Hostname()
	}
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if err := auth.CheckBrowser(c.Request(), ownHost); err != nil {
				return err
			}
			return next(c)
		}
	}
}
