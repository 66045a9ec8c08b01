package signalsim

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
)

// params reads a call's parameters as signal-cli does. Names are given here in camel case.
type params map[string]json.RawMessage

// raw returns nil for a parameter that is absent or null. The dashed spelling wins.
func (p params) raw(name string) json.RawMessage {
	var dashed strings.Builder
	for _, r := range name {
		if unicode.IsUpper(r) {
			dashed.WriteByte('-')
		}
		dashed.WriteRune(unicode.ToLower(r))
	}
	for _, key := range []string{dashed.String(), name} {
		if value := p[key]; value != nil && string(value) != "null" {
			return value
		}
	}
	return nil
}

func (p params) has(name string) bool { return p.raw(name) != nil }

// require stands for the null pointer that an omission runs into.
func (p params) require(names ...string) {
	for _, name := range names {
		if !p.has(name) {
			failNull(name)
		}
	}
}

func (p params) allowOnly(names ...string) {
	for key := range p {
		if !slices.Contains(names, key) {
			fail(codeInvalidRequest, fmt.Sprintf("Unrecognized field %q", key))
		}
	}
}

// text takes any value, as Java's toString does: an array becomes "[a, b]".
func (p params) text(name string) string { return javaString(p.raw(name)) }

func javaString(raw json.RawMessage) string {
	var text string
	if json.Unmarshal(raw, &text) == nil {
		return text
	}
	var items []json.RawMessage
	if json.Unmarshal(raw, &items) != nil {
		return string(raw)
	}
	return "[" + strings.Join(mapped(items, javaString), ", ") + "]"
}

func (p params) flag(name string) bool { return scalar[bool](p, name) }

func (p params) texts(name string) []string { return list[string](p, name) }

// timestamp returns zero for an absent parameter.
func (p params) timestamp(name string) int64 {
	if !p.has(name) {
		return 0
	}
	return checkLong(name, scalar[int64](p, name))
}

// checkLong refuses a number that Jackson would have read as an Integer.
func checkLong(name string, value int64) int64 {
	if value >= math.MinInt32 && value <= math.MaxInt32 {
		failCast(name)
	}
	return value
}

func scalar[T any](p params, name string) (value T) {
	if raw := p.raw(name); raw != nil && json.Unmarshal(raw, &value) != nil {
		failCast(name)
	}
	return value
}

// list takes a scalar or an array under the singular name, else only an array under the plural. Absent is nil.
func list[T any](p params, name string) []T {
	switch raw := p.raw(name); {
	case raw == nil:
		return scalar[[]T](p, name+"s")
	case raw[0] == '[':
		return scalar[[]T](p, name)
	}
	return []T{scalar[T](p, name)}
}

func failCast(name string) {
	fail(codeInternal, "The value of "+name+" cannot be cast (ClassCastException)")
}

func failNull(name string) { fail(codeInternal, `"`+name+`" is null (NullPointerException)`) }
