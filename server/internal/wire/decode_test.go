package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/bobbin/openapi"
	"example.com/bobbin/scheduler/model"
)

// readers runs a body through each way in which the server reads one, and returns what the engine would get.
var readers = map[string]func(body []byte) (any, error){
	"app": func(body []byte) (any, error) {
		var in openapi.AppSpec
		if err := Decode(body, &in); err != nil {
			return nil, err
		}
		return Submission(&in)
	},
	"node": func(body []byte) (any, error) {
		var in openapi.NodeSpec
		if err := Decode(body, &in); err != nil {
			return nil, err
		}
		return NodeSpec(&in)
	},
	"allocate": func(body []byte) (any, error) {
		var in openapi.Allocate
		if err := Decode(body, &in); err != nil {
			return nil, err
		}
		if err := CheckAllocate(&in); err != nil {
			return nil, err
		}
		return givenAsks(in.Requests, body)
	},
	"heartbeat": func(body []byte) (any, error) {
		beat, _, err := Heartbeat("n1", body)
		return beat, err
	},
}

// FuzzRequestReader holds that any body is either refused with a short, typed cause, or is JSON
// whose text every database takes.
func FuzzRequestReader(f *testing.F) {
	for _, seed := range []string{
		``, `null`, `[{}]`, `{"name": "a"} x`, "\uFEFF{}", `{"a": 1, "a": 2}`, `{"name": "\u0000"}`, `{"name": "\ud800"}`, `"\u0000"`,
		"\v{}\u00a0", `{"": 1}`, `{"0": {"1": []}}`,
		`{"id": "n1", "resources": {"memory_mb": 1, "gpu": 2}, "rack": "/r", "partition": "p", "address": "h"}`,
		`{"name": "a", "tags": ["t"], "master": {"resources": {"vcores": 1}, "env": {"A": "b"}, "max_attempts": 1},
			"requests": [{"id": "w", "count": 2, "resources": {"vcores": 1}, "nodes": ["n"], "command": ["x"], "replace": false}]}`,
		`{"requests": [{"id": "w", "priority": 0, "gang": null}, null], "release": ["c"], "after": "1", "wait_ms": 5}`,
		`{"seq": 1, "healthy": true, "health_report": "\u0000", "utilization": {"cpu": 0.5, "custom": {"io": 1e-3}},
			"running": ["c"], "completed": [{"id": "d", "exit_code": -1, "diagnostics": "\udc00"}]}`,
	} {
		for length := range len(seed) + 1 {
			f.Add([]byte(seed[:length]))
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for name, read := range readers {
			accepted, err := read(body)
			if err == nil {
				if text := bytes.Trim(bytes.TrimPrefix(body, byteOrderMark), " \t\r\n"); len(text) > 0 && !json.Valid(text) {
					t.Errorf("%s accepted what is not JSON", name)
				}
				checkText(t, reflect.ValueOf(accepted))
				continue
			}
			refusal, ok := errors.AsType[*model.Error](err)
			if !ok || refusal.Kind != model.Invalid && refusal.Kind != model.Unparsable || refusal.Detail == "" || len(refusal.Detail) > 8192 {
				t.Errorf("%s: an unfit refusal: %#v", name, err)
			}
		}
	})
}

func checkText(t *testing.T, value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		if text := value.String(); !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			t.Errorf("accepted the text %q", text)
		}
	case reflect.Pointer:
		checkText(t, value.Elem())
	case reflect.Struct:
		for _, field := range value.Fields() {
			checkText(t, field)
		}
	case reflect.Slice, reflect.Map:
		for key, item := range value.Seq2() {
			checkText(t, key)
			checkText(t, item)
		}
	}
}

func TestALongListIsRefusedBeforeItIsBuilt(t *testing.T) {
	for _, item := range []string{"{}", "null"} {
		var in openapi.SubmissionBatch
		err := Decode([]byte(`{"submissions": [`+strings.Repeat(item+",", maxObjects)+item+`]}`), &in)
		if !model.IsKind(err, model.Invalid) || len(in.Submissions) > 0 {
			t.Errorf("a list of %s gave %d items and %v", item, len(in.Submissions), err)
		}
	}
	const unset = `{"resources": {"vcores": 1}, "id": null, "count": null, "priority": null, "nodes": null, "racks": null, "gang": null,
		"exclude_nodes": null, "partition": null, "command": null, "env": null, "work_dir": null}`
	if _, err := readers["app"]([]byte(`{"name": "a", "requests": [` + strings.Repeat(unset+",", model.MaxUnfinishedRequests-1) + unset + `]}`)); err != nil {
		t.Errorf("fields that are null gave %v", err)
	}
}

func TestEmptyListsAreNeverNull(t *testing.T) {
	var text strings.Builder
	var reply openapi.HeartbeatReply
	Orders(&reply, &model.Orders{}, &model.Heartbeat{})
	if err := Encode(&text, reply); err != nil {
		t.Fatal(err)
	}
	if want := `{"assignments":[],"stop":[],"next_heartbeat_ms":0}` + "\n"; text.String() != want {
		t.Errorf("got %s, want %s", text.String(), want)
	}
}

func TestEncodeLeavesItsInputAlone(t *testing.T) {
	list := openapi.List[openapi.App]{Items: []openapi.App{{Master: &openapi.MasterSpec{}}}}
	var text strings.Builder
	if err := Encode(&text, &list); err != nil || !strings.Contains(text.String(), `"tags":[]`) || !strings.Contains(text.String(), `"master":{"resources":{}}`) {
		t.Errorf("got %s and %v", text.String(), err)
	}
	if app := list.Items[0]; app.Tags != nil || app.Master.Resources != nil {
		t.Errorf("the input became %+v", app)
	}
}

func TestWhatEncodingJSONLetsPassIsRefused(t *testing.T) {
	for body, want := range map[string]string{
		`{"name": "a", "n\u0061me": "b"}`:                   "name: is given twice",
		`{"master": {"env": {"A": "1", "\u0041": "2"}}}`:    "master.env.A: is given twice",
		`{"master": {"env": {"A\u0000": "1"}}}`:             "must not hold the character NUL",
		`{"requests": [{}, {"ID": "a"}]}`:                   "requests[1].ID: unknown field",
		`{"tags": ["a", 5]}`:                                "tags[1]: must be a string, not a number",
		`{"auto_finish": {}}`:                               "auto_finish: must be true or false, not an object",
		`{"name": "\ud83d\ude00\ud83d"}`:                    "invalid surrogate pair in string, at byte 22",
		"{\"name\": \"\uFFFD\xff\"}":                        "invalid UTF-8, at byte 13",
		`{"name": "a`:                                       "unexpected EOF, at byte 11",
		`{"name": "\\ud83d \\u0000 \ud83d\ude00", "z": []}`: "z: unknown field",
	} {
		if err := Decode([]byte(body), new(openapi.AppSpec)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", body, err, want)
		}
	}
}

func TestAHashIsThatOfTheFirstRelease(t *testing.T) {
	const want = "2045466922aad925009ebe925f02b5a148a18be6f1a2a9a700277df38d27b2bb"
	if hash, err := Hash(&openapi.AppSpec{Name: "<\\u2028\u2028\u2029>"}); hash != want {
		t.Errorf("got %s and %v", hash, err)
	}
}
