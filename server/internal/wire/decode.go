// Package wire stands between the API's JSON and the model. It reads bodies and query parameters
// strictly, checks the shape of all input, and converts both ways. Every refusal is a *model.Error.
// It imports openapi and the scheduler's model, resource and config, and never the engine.
package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"reflect"
	"sync"
	"unicode/utf8"

	"example.com/bobbin/openapi"
	"example.com/bobbin/scheduler/model"
)

var byteOrderMark = []byte("\uFEFF")

// Read decodes the request's body into the struct that v points to.
func Read(r *http.Request, v any) error {
	body, err := Body(r)
	if err != nil {
		return err
	}
	return Decode(body, v)
}

// Body returns the request's body, or refuses one that is larger than the API allows.
func Body(r *http.Request) ([]byte, error) {
	return readBody(r, io.ReadAll, openapi.MaxBodyBytes, bodyTooLarge)
}

// BodyInto is Body for a caller that reuses one buffer for many large bodies.
func BodyInto(buffer *bytes.Buffer, r *http.Request) ([]byte, error) {
	return readBody(r, func(body io.Reader) ([]byte, error) {
		buffer.Reset()
		_, err := buffer.ReadFrom(body)
		return buffer.Bytes(), err
	}, openapi.MaxBodyBytes, bodyTooLarge)
}

func readBody(r *http.Request, readAll func(io.Reader) ([]byte, error), maxBytes int64, tooLarge func() error) ([]byte, error) {
	if r.ContentLength > maxBytes {
		return nil, tooLarge()
	}
	body, err := readAll(io.LimitReader(r.Body, maxBytes+1))
	switch {
	case model.IsKind(err, model.Overloaded):
		return nil, err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, model.Errorf(model.Unparsable, "body_timeout", "the body did not arrive in time")
	case err != nil:
		return nil, model.Errorf(model.Unparsable, "unparsable", "the body could not be read: %v", err)
	case int64(len(body)) > maxBytes:
		return nil, tooLarge()
	}
	return body, nil
}

func bodyTooLarge() error {
	return model.Errorf(model.TooLarge, "too_large", "the body is larger than the limit of %d MiB", openapi.MaxBodyBytes>>20)
}

// Decode reads one JSON object into the struct that v points to; an empty body means {}. It refuses,
// by name, a field that is unknown, repeated, in another letter case, of a wrong type or holds NUL.
func Decode(body []byte, v any) error { return decode(body, v, false) }

// decode leaves NUL and broken UTF-8 for the caller to clean if anyText is set.
func decode(body []byte, v any, anyText bool) error {
	body = trim(body)
	if len(body) == 0 {
		return nil
	}
	err := checkBody(body, reflect.TypeOf(v), anyText)
	if err == nil {
		err = json.Unmarshal(body, v)
	}
	// Broken syntax anywhere comes before a bad field.
	if err != nil && !json.Valid(body) {
		return syntaxError(body)
	}
	return err
}

func trim(body []byte) []byte { return bytes.Trim(bytes.TrimPrefix(body, byteOrderMark), " \t\r\n") }

// usualDepth bounds the path of a check that is used again.
const usualDepth = 8

var checks = sync.Pool{New: func() any { return new(strictCheck) }}

func checkBody(body []byte, target reflect.Type, anyText bool) error {
	if !anyText && !utf8.Valid(body) {
		return notJSON("invalid UTF-8", validPrefix(body))
	}
	if body[0] != '{' {
		return model.Errorf(model.Invalid, "invalid", "the body must be a JSON object")
	}
	check := checks.Get().(*strictCheck)
	defer func() {
		if cap(check.path) <= usualDepth {
			// The pool must not keep the body, of which the path holds parts.
			clear(check.path[:cap(check.path)])
			*check = strictCheck{path: check.path[:0]}
			checks.Put(check)
		}
	}()
	check.body, check.anyText = body, anyText
	return check.value(jsonTypeOf(target))
}

// validPrefix returns how many bytes of text are UTF-8.
func validPrefix(text []byte) (length int) {
	for {
		r, size := utf8.DecodeRune(text[length:])
		if r == utf8.RuneError && size <= 1 {
			return length
		}
		length += size
	}
}

func syntaxError(body []byte) error {
	// With a blank added, a body that was cut short is the one whose fault lies past its end.
	syntax, _ := errors.AsType[*json.SyntaxError](json.Unmarshal(append(bytes.Clone(body), ' '), new(any)))
	if int(syntax.Offset) > len(body) {
		return notJSON("unexpected EOF", len(body))
	}
	return notJSON(syntax.Error(), int(syntax.Offset)-1)
}

func notJSON(cause string, offset int) error {
	return model.Errorf(model.Unparsable, "unparsable", "the body is not JSON: %s, at byte %d", cause, offset)
}
