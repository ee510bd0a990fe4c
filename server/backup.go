package server

import (
	"net/http"
	"strconv"
	"sync"

	"github.com/labstack/echo/v4"

	"example.com/bobbin/scheduler/model"
	"example.com/bobbin/server/internal/auth"
)

func (s *Server) mountBackup() {
	// Each backup takes as much disk as the database.
	var running sync.Mutex
	s.api(http.MethodGet, "/backup", auth.Admin, func(c echo.Context) error {
		if !running.TryLock() {
			return model.Errorf(model.Overloaded, "backup_running", "another backup is in progress")
		}
		defer running.Unlock()
		return s.getBackup(c)
	})
}

// @ID			getBackup
// @Summary		Download a backup
// @Description	A consistent copy of the database, made while the server goes on. It is a SQLite file, from PostgreSQL too, and holds apps' environments and the hashes of tokens.
// @Tags		operations
// @Produce		application/vnd.sqlite3
// @Success		200	{file}	file	"The backup."
// @Router		/backup [get]
func (s *Server) getBackup(c echo.Context) error {
	file, size, err := s.store.Backup(contextOf(c))
	if err != nil {
		s.log.Error("a backup failed", "cause", err)
		return err
	}
	defer file.Close()
	header := c.Response().Header()
	header.Set(echo.HeaderContentLength, strconv.FormatInt(size, 10))
	header.Set(echo.HeaderContentDisposition, `attachment; filename="bobbin-backup.db"`)
	header.Set(echo.HeaderCacheControl, "no-store")
	return c.Stream(http.StatusOK, "application/vnd.sqlite3", file)
}
