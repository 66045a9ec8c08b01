package tools

import (
	"encoding/json"
	"reflect"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// schemas has the JSON of each type of arguments, since every connection lists the tools.
var schemas sync.Map

// schemaFor panics if A has no schema, which is so on every run.
func schemaFor[A any]() json.RawMessage {
	if known, found := schemas.Load(reflect.TypeFor[A]()); found {
		return known.(json.RawMessage)
	}
	// Each argument has one type, since some model APIs refuse a choice.
	schema, err := jsonschema.For[A](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[messageID](): {Type: "string"},
		reflect.TypeFor[Content]():   {Type: "string"},
		reflect.TypeFor[[]string]():  {Type: "array", Items: &jsonschema.Schema{Type: "string"}},
		reflect.TypeFor[timeout]():   {Type: "number"},
		reflect.TypeFor[*bool]():     {Type: "boolean"},
	}})
	if err != nil {
		panic(err)
	}
	schema.AdditionalProperties = nil // a host that validates would refuse what decode takes
	text, err := json.Marshal(schema)
	if err != nil {
		panic(err)
	}
	schemas.Store(reflect.TypeFor[A](), json.RawMessage(text))
	return text
}
