package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/bobbin/scheduler/model"
)

// MaxBytes bounds a document, and also the settings once aliases and defaults are written out, so
// that whatever is accepted can be stored, read and sent again.
const MaxBytes = 4 << 20

const (
	nullTag  = "!!null"
	mergeTag = "!!merge"
)

// document is the tree of a YAML or JSON text.
type document struct {
	root *yaml.Node
	// json is the text if it is JSON, where a number or a boolean cannot stand for a string.
	json []byte
}

func unparsable(format string, args ...any) error {
	return model.Errorf(model.Unparsable, "unparsable", format, args...)
}

// readDocument reads an empty text as {}. JSON has its own reader because YAML's refuses some of
// it, such as surrogate pairs.
func readDocument(data []byte) (document, error) {
	if len(data) > MaxBytes {
		return document{}, model.Errorf(model.Invalid, "invalid", "the settings are larger than %d MiB", MaxBytes>>20)
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}")
	}
	if json.Valid(data) {
		reader := jsonReader{tokens: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
		reader.tokens.UseNumber()
		root, err := reader.value()
		return document{root: root, json: data}, err
	}
	root, err := ReadYAML(data)
	return document{root: root}, err
}

// ReadYAML returns the tree of a text's only document. With none, it is an empty mapping.
func ReadYAML(data []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for documents := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var next yaml.Node
		switch err := documents.Decode(&next); {
		case errors.Is(err, io.EOF) && root == nil:
			return &yaml.Node{Kind: yaml.MappingNode}, nil
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, unparsable("this is not valid YAML or JSON: %s%s", strings.TrimPrefix(err.Error(), "yaml: "), unseen(data))
		case next.Content[0].Tag == nullTag:
		case root != nil:
			return nil, unparsable("line %d: a second YAML document begins here, but there must be only one", next.Line)
		default:
			root = next.Content[0]
		}
	}
}

// unseen points at blanks that break YAML though they look like spaces.
func unseen(data []byte) string {
	number := 0
	for line := range bytes.Lines(data) {
		switch number++; {
		case bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
			return fmt.Sprintf(" (line %d is indented with a tab)", number)
		case bytes.ContainsRune(line, '\u00A0'):
			return fmt.Sprintf(" (line %d has a no-break space)", number)
		}
	}
	return ""
}

// jsonReader builds the tree of a valid JSON text.
type jsonReader struct {
	tokens *json.Decoder
	data   []byte
	offset int64
	line   int
}

func (r *jsonReader) value() (*yaml.Node, error) {
	token, err := r.tokens.Token()
	if err != nil {
		return nil, unparsable("line %d: %v", r.line, err)
	}
	r.line += bytes.Count(r.data[r.offset:r.tokens.InputOffset()], []byte("\n"))
	r.offset = r.tokens.InputOffset()
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line}
	switch token := token.(type) {
	case nil:
		node.Tag = nullTag
	case string:
		node.Value, node.Style = token, yaml.DoubleQuotedStyle
	case json.Delim:
		node.Kind = yaml.SequenceNode
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for r.tokens.More() {
			child, err := r.value()
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = r.tokens.Token()
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, err
}
