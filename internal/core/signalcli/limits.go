package signalcli

import (
	"reflect"
	"unicode/utf8"
)

// Signal carries envelopes of up to 256 KiB, but the daemon inlines a long text of any size.
const (
	// maxEventBytes is the largest event that is read.
	maxEventBytes = 8 << 20
	// maxItems is for an event's lists together. A decoded item takes far more than its JSON.
	maxItems = 50_000
	// MaxBodyBytes is for a text, inlined or fetched. It is four times the longest text that a phone sends.
	MaxBodyBytes = 256 << 10
	// maxNameBytes is for names and emoji, of which one from each person may be in memory.
	maxNameBytes = 1 << 10
	// In an event over maxWholeBytes, which no phone causes, every field but the body is cut to maxFieldBytes.
	maxWholeBytes = 512 << 10
	maxFieldBytes = 64 << 10
)

// A body is a message's own text. It is cut apart from other strings, since that takes a note.
type body string

// cut ends a text that is over a limit with an ellipsis. The result doesn't keep the rest in memory.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}

// cutFields cuts every string in v but the body. The items of a list share the limit.
func cutFields(v reflect.Value, limit int) {
	switch {
	case v.Kind() == reflect.String && v.Type() != reflect.TypeFor[body]():
		v.SetString(cut(v.String(), limit))
	case v.Kind() == reflect.Pointer && !v.IsNil():
		cutFields(v.Elem(), limit)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			cutFields(v.Field(i), limit)
		}
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			cutFields(v.Index(i), limit/v.Len())
		}
	}
}

// hasTooManyItems counts the commas in the lists of some JSON, without decoding it.
func hasTooManyItems(data []byte) bool {
	if len(data) < maxItems {
		return false
	}
	var open []byte
	items, inString := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{':
			open = append(open, c)
		case len(open) == 0:
		case c == ']' || c == '}':
			open = open[:len(open)-1]
		case c == ',' && open[len(open)-1] == '[':
			items++
		}
	}
	return items > maxItems
}
