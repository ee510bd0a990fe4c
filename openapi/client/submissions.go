package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"slices"

	"example.com/bobbin/openapi"
)

// SubmitAll creates several apps in one call, and returns a result for each. A refusal of one app is
// in its result, not in the error. A submission with no idempotency key gets a random one, so retries
// create no second app.
func (c *Client) SubmitAll(ctx context.Context, batch openapi.SubmissionBatch) (*openapi.SubmissionResults, error) {
	batch.Submissions = slices.Clone(batch.Submissions)
	for i, submission := range batch.Submissions {
		batch.Submissions[i].IdempotencyKey = cmp.Or(submission.IdempotencyKey, rand.Text())
	}
	return fetch[openapi.SubmissionResults](ctx, c, call{method: http.MethodPost, path: route("/submissions"), body: batch})
}
