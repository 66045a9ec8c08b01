package tools

import (
	"encoding"
	"reflect"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The decoder takes any other type for a whole number or a list of strings, and fails only once a call gives that argument.
func TestEveryArgumentHasATypeThatTheDecoderSupports(t *testing.T) {
	plain := []reflect.Type{
		reflect.TypeFor[string](), reflect.TypeFor[bool](), reflect.TypeFor[int](), reflect.TypeFor[int64](),
		reflect.TypeFor[float64](), reflect.TypeFor[[]string](),
	}
	parsesText := func(field reflect.Type) bool {
		return field.Kind() != reflect.Slice && reflect.PointerTo(field).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
	}
	set, server := new(Set), mcp.NewServer(&mcp.Implementation{Name: "server"}, nil)
	for _, tool := range set.all() {
		tool.install(set, server) // which puts the type of its arguments into schemas
	}
	require.NotZero(t, schemas.Len())

	for arguments := range schemas.Iter() {
		for _, field := range reflect.VisibleFields(arguments) {
			assert.True(t, field.Anonymous || slices.Contains(plain, field.Type) || parsesText(field.Type),
				"%s.%s is a %s, which decode.go can't fill in. Use one of %v, or a type other than a slice "+
					"that has UnmarshalText on its pointer, such as messageID", arguments.Name(), field.Name, field.Type, plain)
		}
	}
}
