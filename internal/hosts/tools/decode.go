package tools

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.mau.fi/util/exslices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/hosts/mcpl"
)

// maxQuoted is how many characters of an input an error repeats.
const maxQuoted = 40

// An argument is one field of a tool's argument struct.
type argument struct {
	name     string
	required bool
	value    reflect.Value
}

// argumentsOf lists the fields of the struct that args points to.
func argumentsOf[A any](args *A) []argument {
	var all []argument
	value := reflect.ValueOf(args).Elem()
	for _, field := range reflect.VisibleFields(value.Type()) {
		if name, options, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			all = append(all, argument{name, options == "", value.FieldByIndex(field.Index)})
		}
	}
	return all
}

// synonyms are the names under which models give one argument, as [channels.NameKey] spells them.
var synonyms = [][]string{
	{"channelid", "recipient", "channels", "chatid", "channel", "chat", "to"},
	{"messageid", "targettimestamp"},
	{"message", "content", "text"},
	{"timeoutseconds", "timeout"},
	{"lease", "ack"},
}

// isPlaceholderName reports whether a name is one that models give to an argument that stands for none.
func isPlaceholderName(name string) bool {
	return name == "_" || slices.Contains([]string{"dummy", "randomstring", "placeholder", "unused", "noop"}, channels.NameKey(name))
}

// findArgument takes channelId, channel_id and ChannelID for the same.
func findArgument(all []argument, given string) (argument, bool) {
	names := []string{channels.NameKey(given)}
	for _, group := range synonyms {
		if slices.Contains(group, names[0]) {
			names = append(names, group...)
		}
	}
	for _, name := range names {
		if i := slices.IndexFunc(all, func(a argument) bool { return channels.NameKey(a.name) == name }); i >= 0 {
			return all[i], true
		}
	}
	return argument{}, false
}

// A jsonValue is a piece of a call's JSON. It shares the call's bytes, which may be
// megabytes, and which nothing changes.
type jsonValue []byte

// UnmarshalJSON keeps data, so use it with [json.Unmarshal] only: a Decoder reuses its buffer.
func (v *jsonValue) UnmarshalJSON(data []byte) error {
	*v = data
	return nil
}

// decode fills in arguments from a call. It takes whatever has one reading, whichever
// type, spelling or filler it comes with. The error says what to send instead.
func decode(call jsonValue, all []argument) error {
	if len(all) == 0 {
		return nil // some hosts and models can't make a call without an argument
	}
	call, err := call.unquoted('{')
	if err != nil {
		return err
	}
	var given map[string]jsonValue
	if len(call) > 0 && !call.isEmptyValue() && json.Unmarshal(call, &given) != nil {
		return fmt.Errorf("the arguments must be one JSON object; %s", usage(all))
	}
	taken := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		value := given[name]
		a, known := findArgument(all, name)
		switch {
		case !known && (value.isEmptyValue() || isPlaceholderName(name)), known && a.isLeftOut(value):
			continue
		case !known:
			return fmt.Errorf("there is no argument %q; %s", channels.OneLine(name, maxQuoted), usage(all))
		case taken[a.name] != "" && !bytes.Equal(bytes.Trim(value, `"`), bytes.Trim(given[taken[a.name]], `"`)):
			return fmt.Errorf("%s and %s differ, and mean the same; give only %s",
				channels.OneLine(taken[a.name], maxQuoted), channels.OneLine(name, maxQuoted), a.name)
		}
		if err := a.set(value); err != nil {
			return err
		}
		taken[a.name] = name
	}
	for _, a := range all {
		if a.required && taken[a.name] == "" {
			return fmt.Errorf("%s is required; %s", a.name, usage(all))
		}
	}
	return nil
}

func usage(all []argument) string {
	return "this tool takes " + strings.Join(exslices.CastFunc(all, func(a argument) string { return a.name }), ", ")
}

// isEmptyValue reports whether a value is one of the ways in which models write "nothing".
func (v jsonValue) isEmptyValue() bool {
	const longest = 24
	if len(v) > longest {
		return false
	}
	word := strings.ToLower(strings.Trim(string(v), "[]{}\"\\, \t\r\n"))
	return slices.Contains([]string{"", "null", "none", "nil", "undefined", "n/a"}, word)
}

func (a argument) isLeftOut(v jsonValue) bool {
	switch {
	case string(v) == "null":
		return true
	case a.required && string(v) == `""`:
		return false // the tool knows best what to say of it
	case a.isFreeText():
		return string(v) == `""` || (v[0] != '"' && v.isEmptyValue())
	case a.value.Kind() == reflect.String || a.value.Kind() == reflect.Slice || a.value.Type() == reflect.TypeFor[messageID]():
		return v.isEmptyValue() || (!a.required && (string(v) == "false" || string(v) == "0"))
	}
	return v.isEmptyValue()
}

// isFreeText reports whether an argument holds words, among which "None" is as good as any.
func (a argument) isFreeText() bool {
	return slices.Contains([]string{"message", "content", "question", "query", "name", "options"}, a.name)
}

// unquoted returns the list or object that a string holds as JSON text, or else v. It
// fails if that has too many values.
func (v jsonValue) unquoted(opening byte) (jsonValue, error) {
	var text string
	if len(v) == 0 || v[0] != '"' || !bytes.HasPrefix(bytes.TrimLeft(v[1:], " "), []byte{opening}) || json.Unmarshal(v, &text) != nil {
		return v, nil //nolint:nilerr // it is no JSON text
	}
	if err := mcpl.CheckValues(text); err != nil {
		return nil, err
	}
	if inner := []byte(strings.TrimSpace(text)); json.Valid(inner) {
		return inner, nil
	}
	return v, nil
}

// items returns a list's items, or a single value as the only one.
func (v jsonValue) items() []jsonValue {
	var items []jsonValue
	if v[0] != '[' || json.Unmarshal(v, &items) != nil {
		return []jsonValue{v}
	}
	return items
}

// text returns a string, or a number or a boolean as it was written.
func (v jsonValue) text() (text string, ok bool) {
	switch v[0] {
	case '[', '{':
		return "", false
	case '"':
		err := json.Unmarshal(v, &text)
		return text, err == nil
	}
	return string(v), true
}

func (a argument) set(v jsonValue) error {
	if a.value.Kind() == reflect.Slice {
		list, err := v.unquoted('[')
		if err != nil {
			return err
		}
		return a.setList(list.items())
	}
	if blocks := v.blocks(); len(blocks) > 0 && a.isFreeText() {
		return a.setBlocks(blocks)
	}
	if items := v.items(); len(items) == 1 {
		v = items[0]
	}
	text, ok := v.text()
	if !ok {
		return fmt.Errorf("%s takes one value, not a list or an object", a.name)
	}
	if parser, ok := reflect.TypeAssert[encoding.TextUnmarshaler](a.value.Addr()); ok {
		return parser.UnmarshalText([]byte(text))
	}
	if err := setText(a.value, text); err != nil {
		return fmt.Errorf("%s must be %w, not %q", a.name, err, excerptOf(text))
	}
	return nil
}

func (a argument) setList(items []jsonValue) error {
	var texts []string
	for _, item := range items {
		text, ok := item.text()
		switch {
		// Beside other attachments, an empty one is a path that got lost, and the send has to refuse it.
		case string(item) == "null" || (!a.isFreeText() && item.isEmptyValue() && (a.name != "attachments" || len(items) == 1)):
		case !ok:
			return fmt.Errorf(`%s must be a list of strings, such as ["a", "b"]`, a.name)
		default:
			texts = append(texts, text)
		}
	}
	a.value.Set(reflect.ValueOf(texts))
	return nil
}

// setText fails with a description of the values that it takes.
func setText(field reflect.Value, text string) error {
	switch field.Kind() {
	case reflect.String:
		field.SetString(text)
	case reflect.Bool:
		truth, ok := map[string]bool{"true": true, "yes": true, "1": true, "false": false, "no": false, "0": false}[strings.ToLower(excerptOf(text))]
		if !ok {
			return errors.New("true or false")
		}
		field.SetBool(truth)
	case reflect.Float64:
		number, ok := parseNumber(text)
		if !ok {
			return errors.New("a number")
		}
		field.SetFloat(number)
	default:
		number, ok := parseWhole(text)
		if !ok {
			return errors.New("a whole number")
		}
		field.SetInt(number)
	}
	return nil
}

func parseNumber(text string) (float64, bool) {
	number, err := strconv.ParseFloat(excerptOf(text), 64)
	return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

// parseWhole also takes 5.0 and 1.79e12, up to where a float is exact.
func parseWhole(text string) (int64, bool) {
	number, ok := parseNumber(text)
	return int64(number), ok && number == math.Trunc(number) && math.Abs(number) <= 1<<53
}

// excerptOf returns the start of an input as one line, without reading the rest.
func excerptOf(text string) string {
	text = strings.TrimSpace(text)
	return channels.OneLine(text[:min(len(text), 8*maxQuoted)], maxQuoted)
}
