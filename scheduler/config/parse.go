package config

import (
	"encoding/json"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

// Parse reads YAML or JSON, fills in the defaults and validates the result. Its error is a
// *model.Error, Unparsable or Invalid, that names each field with its line.
func Parse(data []byte) (Settings, error) {
	settings, d, err := read(data)
	if err != nil {
		return Settings{}, err
	}
	return settings, refusal(d.found, d.lines)
}

// read returns the settings, and the decoder with what is wrong with them.
func read(data []byte) (Settings, *decoder, error) {
	doc, err := readDocument(data)
	if err != nil {
		return Settings{}, nil, err
	}
	settings := Default()
	d := decode(doc, &settings)
	if len(d.found) == 0 {
		fillShares(settings.Queues, settings.Root.AutoCreate)
		d.found = validate(&settings)
	}
	return settings, d, nil
}

// fillShares gives weight 1 to every share that makes no claim.
func fillShares(queues []Queue, template *Template) {
	fill := func(own *Share, partitions map[string]Share) {
		*own = own.orWeightOne()
		for name, share := range partitions {
			partitions[name] = share.orWeightOne()
		}
	}
	if template != nil {
		fill(&template.Share, template.Partitions)
	}
	for i := range queues {
		q := &queues[i]
		fill(&q.Share, q.Partitions)
		fillShares(q.Queues, q.AutoCreate)
	}
}

// JSON writes valid settings in full, as json.Marshal does. Parse gives the same settings back.
func (s Settings) JSON() []byte {
	data, err := json.Marshal(s)
	if err != nil {
		panic("config: settings that were not validated: " + err.Error())
	}
	return data
}

// Patch applies a JSON merge patch (RFC 7396) to valid settings, which it leaves unchanged. A null
// restores the default, and a list replaces the whole list.
func Patch(current Settings, patch []byte) (Settings, error) {
	doc, err := readDocument(patch)
	if err != nil || doc.json == nil {
		return Settings{}, notJSON(patch, err)
	}
	// Merging would hide a duplicate key, and a typo that is set to null.
	if err := refusal(decode(doc, new(Settings)).found, nil); err != nil {
		return Settings{}, err
	}
	merged, err := jsonpatch.MergePatch(current.JSON(), doc.json)
	if err != nil {
		return Settings{}, unparsable("the merge patch cannot be applied: %v", err)
	}
	settings, d, err := read(merged)
	if err != nil {
		return Settings{}, err
	}
	return settings, refusal(d.found, nil)
}

func notJSON(data []byte, readErr error) error {
	if len(data) > MaxBytes {
		return readErr
	}
	return unparsable("the body is not valid JSON: %v", json.Unmarshal(data, new(json.RawMessage)))
}
