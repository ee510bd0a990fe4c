package openapi

// The streams of a container's output.
const (
	StreamStdout = "stdout"
	StreamStderr = "stderr"
)

// Headers of a reply to GET /containers/{id}/logs.
const (
	// OutputOffsetHeader holds the offset of the body's first byte. Where it is above the offset
	// that was asked for, the bytes in between were dropped.
	OutputOffsetHeader = "Bobbin-Offset"
	// OutputCompleteHeader is "true" once the container has ended and the body reaches the end.
	OutputCompleteHeader = "Bobbin-Complete"
)
