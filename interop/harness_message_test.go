package interop

import (
	"strconv"

	"signal-mcpl/internal/dev/signalsim"
)

// A person owns a phone.
type person struct {
	UUID         string `json:"-"`
	Name         string `json:"name"`
	Number       string `json:"number"`
	NumberHidden bool   `json:"numberHidden"`
}

// A message is anything that a phone sends or shows. People are named by UUID. mock/content.js has the same fields.
type message struct {
	From      string `json:"from"`
	Group     string `json:"group,omitempty"`
	Timestamp int64  `json:"timestamp"` // A phone shows none for a receipt or for typing.

	Text     string    `json:"text,omitempty"` // whole, however long
	Styles   []style   `json:"styles,omitempty"`
	Mentions []mention `json:"mentions,omitempty"`
	Quote    *quote    `json:"quote,omitempty"`
	Files    []file    `json:"files,omitempty"`
	Silent   bool      `json:"silent,omitempty"` // a Note to Self that doesn't ring

	Timer     int  `json:"timer,omitempty"` // the seconds until it disappears
	SetsTimer bool `json:"setsTimer,omitempty"`

	EditOf    int64     `json:"editOf,omitempty"`
	Deletes   int64     `json:"deletes,omitempty"`
	Reaction  *reaction `json:"reaction,omitempty"`
	Delivered []int64   `json:"delivered,omitempty"`
	Read      []int64   `json:"read,omitempty"`
	Typing    typing    `json:"typing,omitempty"`
}

type style = signalsim.Style

type mention struct {
	UUID   string `json:"uuid"`
	Start  int    `json:"start"`
	Length int    `json:"length"`
}

type quote struct {
	Author    string `json:"author"`
	Timestamp int64  `json:"timestamp"`
	Text      string `json:"text"`
}

type file struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Data []byte `json:"data"`
}

type reaction struct {
	Emoji     string `json:"emoji"`
	Author    string `json:"author"`
	Timestamp int64  `json:"timestamp"`
	Remove    bool   `json:"remove"`
}

type typing string

const (
	started typing = "STARTED"
	stopped typing = "STOPPED"
)

// mentionMark stands in a text where a mention is.
const mentionMark = "\uFFFC"

func dm(p person) string            { return "signal:dm:" + p.UUID }
func groupChannel(id string) string { return "signal:group:" + id }
func id(timestamp int64) string     { return strconv.FormatInt(timestamp, 10) }

func each[T, U any](items []T, convert func(T) U) (converted []U) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}
