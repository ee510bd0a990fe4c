// Package wire stands between the API's JSON and the model. It reads bodies and query parameters
// strictly, checks the shape of all input, and converts both ways. Every refusal is a *model.Error.
// It imports openapi and the scheduler's model, resource and config, and never the engine.
package wire

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/bobbin/openapi"
	"example.com/bobbin/scheduler/model"
)

// maxObjects bounds the objects in one body, since two bytes of JSON can ask for a large struct. So
// can a null in a list, which counts as one.
const maxObjects = 100_000

var (
	strict = json.RejectUnknownMembers(true)
	// lenientText replaces bytes that are not UTF-8.
	lenientText = json.JoinOptions(strict, jsontext.AllowInvalidUTF8(true))
	// grammarOnly accepts whatever is JSON by its grammar.
	grammarOnly = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

	byteOrderMark = []byte("\uFEFF")
	escapedNUL    = []byte(`\u0000`)
)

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
	if r.ContentLength > openapi.MaxBodyBytes {
		return nil, bodyTooLarge()
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, openapi.MaxBodyBytes+1))
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, model.Errorf(model.Unparsable, "body_timeout", "the body did not arrive in time")
	case err != nil:
		return nil, model.Errorf(model.Unparsable, "unparsable", "the body could not be read: %v", err)
	case len(body) > openapi.MaxBodyBytes:
		return nil, bodyTooLarge()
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
	findNUL := !anyText && bytes.Contains(body, escapedNUL)
	if findNUL || len(body) > 2*maxObjects && bytes.Count(body, []byte("{"))+bytes.Count(body, []byte("null")) > maxObjects {
		if err := inspect(body, findNUL); err != nil {
			return err
		}
	}
	options := strict
	if anyText {
		options = lenientText
	}
	if err := json.Unmarshal(body, v, options); err != nil {
		return explain(body, reflect.TypeOf(v), err)
	}
	if body[0] != '{' {
		return notAnObject()
	}
	return nil
}

func trim(body []byte) []byte { return bytes.Trim(bytes.TrimPrefix(body, byteOrderMark), " \t\r\n") }

func notAnObject() error {
	return model.Errorf(model.Invalid, "invalid", "the body must be a JSON object")
}

// inspect walks a suspect body. It leaves syntax errors to the decoder.
func inspect(body []byte, findNUL bool) error {
	tokens := jsontext.NewDecoder(bytes.NewBuffer(body), grammarOnly)
	for objects := 0; objects <= maxObjects; {
		token, err := tokens.ReadToken()
		switch within, _ := tokens.StackIndex(tokens.StackDepth()); {
		case err != nil:
			return nil
		case token.Kind() == '{', token.Kind() == 'n' && within == '[':
			objects++
		case findNUL && token.Kind() == '"' && strings.ContainsRune(token.String(), 0):
			return model.InvalidField(fieldPath(tokens.StackPointer()), "must not hold the character NUL")
		}
	}
	return model.Errorf(model.Invalid, "invalid", "the body holds more than %d JSON objects, too many for one call; an app takes at most %d unfinished requests",
		maxObjects, model.MaxUnfinishedRequests)
}

// explain turns the decoder's error into a refusal. Broken syntax anywhere comes before a bad field.
func explain(body []byte, target reflect.Type, err error) error {
	var whole jsontext.Value
	if syntax := json.Unmarshal(body, &whole, grammarOnly); syntax != nil {
		return unparsable(syntax)
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return model.InvalidField(fieldPath(syntax.JSONPointer), "is given twice")
		}
		return unparsable(err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok || semantic.JSONPointer == "" {
		return notAnObject()
	}
	field := fieldPath(semantic.JSONPointer)
	switch {
	case errors.Is(err, json.ErrUnknownName):
		known := fieldNames(typeAt(target, semantic.JSONPointer.Parent()))
		if len(known) == 0 {
			return model.InvalidField(field, "unknown field; this call takes none")
		}
		return model.InvalidField(field, "unknown field; the known ones are %s", strings.Join(known, ", "))
	case errors.Is(err, strconv.ErrRange):
		return model.InvalidField(field, "%s is out of range", shorten(string(semantic.JSONValue)))
	case semantic.JSONKind == '0' && len(semantic.JSONValue) > 0:
		return model.InvalidField(field, "must be %s, not %s", wanted(semantic.GoType), shorten(string(semantic.JSONValue)))
	}
	return model.InvalidField(field, "must be %s, not %s", wanted(semantic.GoType), found[semantic.JSONKind])
}

func unparsable(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return model.Errorf(model.Unparsable, "unparsable", "the body is not JSON: %v, at byte %d", syntax.Err, syntax.ByteOffset)
	}
	return model.Errorf(model.Unparsable, "unparsable", "the body is not JSON: %v", err)
}
