package tools

import (
	"encoding/json"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
	"go.mau.fi/util/exerrors"
	"go.mau.fi/util/exsync"
)

// schemas has the JSON of each type of arguments, since every connection lists the tools.
var schemas = exsync.NewMap[reflect.Type, json.RawMessage]()

// schemaFor panics if A has no schema, which is so on every run.
func schemaFor[A any]() json.RawMessage {
	return schemas.GetOrSetFactory(reflect.TypeFor[A](), func() json.RawMessage {
		// Each argument has one type, since some model APIs refuse a choice.
		schema := exerrors.Must(jsonschema.For[A](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
			reflect.TypeFor[messageID](): {Type: "string"},
			reflect.TypeFor[Content]():   {Type: "string"},
			reflect.TypeFor[[]string]():  {Type: "array", Items: &jsonschema.Schema{Type: "string"}},
			reflect.TypeFor[timeout]():   {Type: "number"},
		}}))
		schema.AdditionalProperties = nil // a host that validates would refuse what decode takes
		return exerrors.Must(json.Marshal(schema))
	})
}
