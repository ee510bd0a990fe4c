package config

import (
	"reflect"
	"strings"
)

// field is one setting of a struct, under its JSON name.
type field struct {
	name      string
	index     []int
	omitEmpty bool
	// word marks a choice among fixed words, which a name may follow after a colon.
	word bool
}

// fieldsOf lists the settings of each struct in Settings, in order, with embedded ones flattened.
var fieldsOf = map[reflect.Type][]field{}

func init() { learnFields(reflect.TypeFor[Settings]()) }

func learnFields(t reflect.Type) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		learnFields(t.Elem())
	case reflect.Struct:
		if fieldsOf[t] != nil {
			return
		}
		for _, f := range reflect.VisibleFields(t) {
			if name, option, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
				fieldsOf[t] = append(fieldsOf[t], field{name, f.Index, option == "omitempty", f.Tag.Get("word") != ""})
				learnFields(f.Type)
			}
		}
	default:
	}
}

// blank returns what a list's item or an optional section holds before any of it is set.
func blank(t reflect.Type) reflect.Value {
	value := reflect.New(t)
	switch target := value.Interface().(type) {
	case *Queue:
		target.Policy = DefaultPolicy()
	case *Template:
		*target = *NewTemplate()
	}
	return value.Elem()
}
