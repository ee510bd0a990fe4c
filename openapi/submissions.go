package openapi

// MaxSubmissions is how many apps one SubmissionBatch can hold.
const MaxSubmissions = 1000

// SubmissionBatch submits several apps in one call.
type SubmissionBatch struct {
	Submissions []Submission `json:"submissions"`
}

// Submission is one app of a SubmissionBatch.
type Submission struct {
	// Does what the header Idempotency-Key does for one app, and shares its keys.
	IdempotencyKey string  `json:"idempotency_key,omitempty" example:"etl-2026-01-05"`
	App            AppSpec `json:"app"`
}

// SubmissionResults answers a SubmissionBatch.
type SubmissionResults struct {
	// One for each submission, in the same order.
	Results []SubmissionResult `json:"results"`
}

// SubmissionResult is the answer that a submission would have had alone.
type SubmissionResult struct {
	// 201 for a new app, 200 for the app that its key made before, and otherwise the problem's.
	Status  int      `json:"status" example:"201"`
	App     *App     `json:"app,omitempty"`
	Problem *Problem `json:"problem,omitempty"`
}
