package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"example.com/bobbin/openapi"
	"example.com/bobbin/server/internal/auth"
)

// ensureAdminToken gives a server that needs tokens a way in. A standby leaves that to its leader.
// The file is written before the token is stored, so a crash between the two locks nobody out.
func (s *Server) ensureAdminToken(ctx context.Context) error {
	path := s.options.AdminTokenFile
	if leading := s.engine.Ready() == nil; !s.options.Auth || path == "" || !leading {
		return nil
	}
	tokens, err := s.Tokens().List(ctx)
	if err != nil || slices.ContainsFunc(tokens, func(t openapi.Token) bool { return t.Role == openapi.RoleAdmin }) {
		return err
	}
	name := openapi.RoleAdmin
	for n := 2; slices.ContainsFunc(tokens, func(t openapi.Token) bool { return t.Name == name }); n++ {
		name = openapi.RoleAdmin + "-" + strconv.Itoa(n)
	}
	record, secret, err := auth.NewToken(openapi.TokenSpec{Name: name, Role: openapi.RoleAdmin}, time.Now())
	if err != nil {
		return err
	}
	if err := writePrivateFile(path, secret+"\n"); err != nil {
		return fmt.Errorf("cannot write the first admin token to %s: %w", path, err)
	}
	if err := s.Tokens().add(ctx, record); err != nil {
		return err
	}
	s.log.Info("wrote the first admin token", "name", name, "file", path)
	return nil
}

// writePrivateFile replaces whatever is at path with a file that only its owner can read.
func writePrivateFile(path, content string) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
