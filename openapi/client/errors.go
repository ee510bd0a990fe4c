package client

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"example.com/bobbin/openapi"
)

// ErrUnreachable is wrapped by the error of a call that got no reply. Its outcome is unknown.
var ErrUnreachable = errors.New("no reply")

var errForeignReply = errors.New("the reply is not one of Bobbin's")

// StatusOf returns the HTTP status of a refusal, or 0 for any other error.
func StatusOf(err error) int {
	if problem, ok := errors.AsType[*openapi.Problem](err); ok {
		return problem.Status
	}
	return 0
}

// CodeOf returns the code of a refusal, such as openapi.CodeNodeLost, or "" for any other error.
func CodeOf(err error) string {
	if problem, ok := errors.AsType[*openapi.Problem](err); ok {
		return problem.Code
	}
	return ""
}

// Temporary reports whether a call failed because the cluster was out of reach or busy, so that a
// later one may succeed.
func Temporary(err error) bool {
	return errors.Is(err, ErrUnreachable) || StatusOf(err) == http.StatusTooManyRequests || unavailable(StatusOf(err))
}

func unavailable(status int) bool {
	return status == http.StatusBadGateway || status == http.StatusServiceUnavailable || status == http.StatusGatewayTimeout
}

func unreachable(server *url.URL, cause error) error {
	if wrapper, ok := errors.AsType[*url.Error](cause); ok {
		cause = wrapper.Err
	}
	return fmt.Errorf("%w from %s: %w", ErrUnreachable, server, cause)
}

// refusal reads an error reply, which may come from a proxy and be a redirect or a page.
func refusal(server *url.URL, response *http.Response) *failure {
	status := response.StatusCode
	body, _ := io.ReadAll(io.LimitReader(response.Body, openapi.MaxBodyBytes))
	problem := new(openapi.Problem)
	if json.Unmarshal(body, problem) != nil || problem.Detail == "" {
		firstLine, _, _ := strings.Cut(strings.TrimSpace(string(body)), "\n")
		problem = &openapi.Problem{
			Title:  http.StatusText(status),
			Detail: fmt.Sprintf("%s answered %d %s: %.120q", server, status, http.StatusText(status), cmp.Or(response.Header.Get("Location"), firstLine)),
		}
	}
	problem.Status = status
	busy := status == http.StatusTooManyRequests
	return &failure{
		err: problem, elsewhere: unavailable(status), final: !busy && !unavailable(status),
		harmless: busy || problem.Code == openapi.CodeStandby, retryAfter: retryAfter(response.Header.Get("Retry-After")),
	}
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	return 0
}
