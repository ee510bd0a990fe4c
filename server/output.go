package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"example.com/bobbin/openapi"
	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/server/internal/auth"
	"example.com/bobbin/server/internal/wire"
	"example.com/bobbin/store/output"
)

// OutputOptions set where the output of containers is kept. A zero field takes its default.
type OutputOptions struct {
	// Dir is named after the database by default.
	Dir    string
	MaxMB  int64
	MaxAge time.Duration
}

// The defaults of OutputOptions.
const (
	DefaultOutputMB  = 2048
	DefaultOutputAge = 7 * 24 * time.Hour
)

// maxOutputOffset leaves room to add any length to an offset.
const maxOutputOffset = 1 << 62

func (s *Server) mountOutput() {
	options := s.options.Output
	dir := cmp.Or(options.Dir, s.options.BesideDB(".output"))
	s.output = output.NewArchive(dir, cmp.Or(options.MaxMB, DefaultOutputMB)<<20, cmp.Or(options.MaxAge, DefaultOutputAge))
	s.background(func(ctx context.Context) { s.output.Run(ctx, s.log) })
	s.engine.OnCommit(func(changes *model.Changes, _ time.Duration) {
		for i := range changes.Containers {
			if container := &changes.Containers[i]; !container.State.Active() {
				s.output.Wake(container.ID)
			}
		}
	})
	s.api(http.MethodGet, "/containers/:id/logs", auth.AppWriters, s.getLogs, "stream", "offset", "wait_ms")
	s.api(http.MethodPost, "/containers/:id/logs", auth.Nodes, s.sendLogs, "stream", "offset", "skip")
}

// addOutputSizes must follow the reading of the container's state, so that an ended container's
// sizes are final.
func (s *Server) addOutputSizes(container *openapi.Container) {
	if !s.output.Holds(container.ID) {
		return
	}
	container.StdoutBytes, _ = s.output.Stream(container.ID, openapi.StreamStdout).End()
	container.StderrBytes, _ = s.output.Stream(container.ID, openapi.StreamStderr).End()
}

func outputPosition(query *wire.Query) (stream string, offset int64) {
	stream = wire.Choice(query, "stream", []string{openapi.StreamStdout, openapi.StreamStderr})
	return cmp.Or(stream, openapi.StreamStdout), query.Int("offset", 0, 0, maxOutputOffset)
}

// @ID			getLogs
// @Summary		Read a container's output
// @Description	Returns all that the server holds of one stream from `offset` on: at least its newest 16 MiB. To follow it,
// @Description	ask again from `Bobbin-Offset` plus the body's length, with `wait_ms`, until `Bobbin-Complete` is true.
// @Description	Only the app's user, its master and admins may read it.
// @Tags		containers
// @Produce		text/plain
// @Param		id		path		string	true	"The container."	example(c-example)
// @Param		stream	query		string	false	"Which output."	Enums(stdout, stderr)	default(stdout)
// @Param		offset	query		integer	false	"How many bytes to pass over."	minimum(0)	default(0)
// @Param		wait_ms	query		integer	false	"How long an empty reply may wait for output, or for the container's end."	minimum(0)
// @Success		200		{string}	string	"The bytes as the container wrote them."
// @Header		200		{integer}	Bobbin-Offset	"The offset of the first byte. It is above the one asked for where older output was dropped."
// @Header		200		{boolean}	Bobbin-Complete	"Whether the container has ended, so that nothing follows."
// @Router		/containers/{id}/logs [get]
func (s *Server) getLogs(c echo.Context) error {
	query := wire.NewQuery(c.QueryParams())
	stream, offset := outputPosition(query)
	wait := query.Wait()
	if err := query.Err(); err != nil {
		return err
	}
	woken, stopWatching := s.output.Watch(c.Param("id"))
	defer stopWatching()
	timeout := time.After(wait)
	for waiting := wait > 0; ; {
		// A node sends the output before the end, so reading the state first misses nothing.
		container, err := s.engine.Container(contextOf(c), c.Param("id"))
		if err != nil {
			return err
		}
		if !callerOf(c).Owns(container.User) {
			return model.Errorf(model.Forbidden, "forbidden", "the output of %s is for its user, %q, and admins", container.ID, container.User)
		}
		section, err := s.output.Stream(container.ID, stream).Open(offset)
		if err != nil {
			return err
		}
		if ended := !container.State.Active(); ended || !waiting || section.End > section.Start {
			return writeOutput(c, section, ended)
		}
		section.Close()
		select {
		case <-woken:
		case <-timeout:
			waiting = false
		case <-s.engine.Closing():
			waiting = false
		case <-contextOf(c).Done():
			return contextOf(c).Err()
		}
	}
}

func writeOutput(c echo.Context, section *output.Section, complete bool) error {
	defer section.Close()
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, "text/plain; charset=utf-8")
	header.Set(echo.HeaderContentLength, strconv.FormatInt(section.End-section.Start, 10))
	header.Set(echo.HeaderCacheControl, "no-store")
	header.Set(openapi.OutputOffsetHeader, strconv.FormatInt(section.Start, 10))
	header.Set(openapi.OutputCompleteHeader, strconv.FormatBool(complete))
	c.Response().WriteHeader(http.StatusOK)
	_, err := io.Copy(c.Response(), section)
	return err
}

// @ID			sendLogs
// @Summary		Deliver a container's output
// @Description	A node sends each stream in order, and all of it before it reports the container completed. Bytes that the
// @Description	server already holds are ignored, so a repeat does no harm.
// @Tags		containers
// @Accept		text/plain
// @Param		id		path		string	true	"The container."	example(c-example)
// @Param		stream	query		string	false	"Which output."	Enums(stdout, stderr)	default(stdout)
// @Param		offset	query		integer	false	"The offset of the body's first byte."	minimum(0)	default(0)
// @Param		skip	query		boolean	false	"Accept an offset past the end, since the node has dropped the bytes before it."
// @Param		output	body		string	false	"The bytes as the container wrote them."
// @x-body		"hello\n"
// @Success		204		"The bytes are stored."
// @Failure		409		{object}	openapi.Problem	"The offset is past the end of what the server holds (`output_gap`)."
// @Router		/containers/{id}/logs [post]
func (s *Server) sendLogs(c echo.Context) error {
	query := wire.NewQuery(c.QueryParams())
	stream, offset := outputPosition(query)
	skip := query.Bool("skip")
	if err := query.Err(); err != nil {
		return err
	}
	data, err := wire.Body(c.Request())
	if err != nil {
		return err
	}
	container, err := s.engine.Container(contextOf(c), c.Param("id"))
	if err != nil {
		return err
	}
	switch err := s.output.WriteAt(container.ID, stream, data, offset, skip); {
	case errors.Is(err, output.ErrGap):
		end, _ := s.output.Stream(container.ID, stream).End()
		return model.Errorf(model.Conflict, openapi.CodeOutputGap, "the %s of %s ends at offset %d, before %d: send from there, or set skip", stream, container.ID, end, offset)
	case err != nil:
		s.log.Error("cannot store output", "container", container.ID, "error", err)
		return model.Errorf(model.Unavailable, openapi.CodeOutputNotStored, "the server cannot store output; its log has the cause")
	}
	return c.NoContent(http.StatusNoContent)
}
