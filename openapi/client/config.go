package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"

	"example.com/bobbin/openapi"
)

// Settings is a cluster's settings, as raw JSON so that the ones newer than this client survive.
type Settings struct {
	Document json.RawMessage
	// ETag identifies the version, for ChangeOptions.IfMatch.
	ETag string
}

// ChangeOptions qualifies a change of the settings.
type ChangeOptions struct {
	// DryRun checks the change and returns its result, but stores nothing. A server refuses it for
	// PutQueue and DeleteQueue.
	DryRun bool
	// IfMatch refuses the change, with status 412, unless the settings still have this ETag.
	IfMatch string
}

// Settings returns the settings, with defaults filled in.
func (c *Client) Settings(ctx context.Context) (*Settings, error) {
	return c.settings(ctx, call{method: http.MethodGet, path: route("/config")})
}

// PutSettings replaces the settings with a YAML or JSON document.
func (c *Client) PutSettings(ctx context.Context, document []byte, options ChangeOptions) (*Settings, error) {
	return c.settings(ctx, options.change(http.MethodPut, route("/config"), "application/yaml", document))
}

// PatchSettings applies a JSON merge patch to the settings.
func (c *Client) PatchSettings(ctx context.Context, patch []byte, options ChangeOptions) (*Settings, error) {
	return c.settings(ctx, options.change(http.MethodPatch, route("/config"), "application/merge-patch+json", patch))
}

// PutQueue adds or replaces one queue of the settings, given as YAML or JSON.
func (c *Client) PutQueue(ctx context.Context, path string, queue []byte, options ChangeOptions) (*openapi.Queue, error) {
	return fetch[openapi.Queue](ctx, c, options.change(http.MethodPut, route("/queues/%s", path), "application/yaml", queue))
}

// DeleteQueue removes a queue from the settings.
func (c *Client) DeleteQueue(ctx context.Context, path string, options ChangeOptions) error {
	return c.do(ctx, options.change(http.MethodDelete, route("/queues/%s", path), "", nil))
}

// SettingsHistory lists the versions of the settings, oldest first.
func (c *Client) SettingsHistory(ctx context.Context) iter.Seq2[openapi.ConfigVersion, error] {
	return list[openapi.ConfigVersion](ctx, c, route("/config/history"), nil)
}

// change is not repeated blindly: it could undo another's change, or be refused for its own success.
func (o ChangeOptions) change(method, path, contentType string, body []byte) call {
	request := call{method: method, path: path, body: body, query: params{"dry_run": flag(o.DryRun)}.values(), header: http.Header{}}
	if contentType != "" {
		request.header.Set("Content-Type", contentType)
	}
	if o.IfMatch != "" {
		request.header.Set("If-Match", o.IfMatch)
	}
	if !o.DryRun {
		request.repeat = repeatUndelivered
	}
	return request
}

func (c *Client) settings(ctx context.Context, request call) (*Settings, error) {
	var settings Settings
	request.read = func(response *http.Response) error {
		settings.ETag = response.Header.Get("ETag")
		return decode(response, &settings.Document)
	}
	if err := c.do(ctx, request); err != nil {
		return nil, err
	}
	return &settings, nil
}
