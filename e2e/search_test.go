package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/internal/dev/signalsim"
)

func TestSearchFindsWordsAsPeopleTypeThem(t *testing.T) {
	const (
		french, german, decomposed = "Rendez-vous au CAFÉ", "Die Straße nach Łódź", "cafe\u0301 ПРИВЕТ"
		chinese, japanese, korean  = "我们明天去图书馆看iPhone", "明日の会議はキャンセルです", "도서관에서 만나요"
		operators, quoted, signs   = "tea OR coffee, NOT milk", `she said "tea" - twice`, "2 * 3 👍🏽"
	)
	texts := []string{french, german, decomposed, chinese, japanese, korean, operators, quoted, signs}
	b := newWorld(t).startPulling(nil)
	textOf := map[string]string{}
	for i, timestamp := range b.logged(fromA(texts...)...) {
		textOf[id(timestamp)] = texts[i]
	}

	for query, want := range map[string][]string{
		"cafe": {french, decomposed}, " Café\n": {french, decomposed}, "ｃａｆｅ": {french, decomposed}, "привет": {decomposed},
		"STRASSE lodz": {german}, "au rendez-vous": {french}, "caf": {}, "cafe lodz": {},

		"图书馆": {chinese}, "图书": {chinese}, "馆": {chinese}, "书图": {}, "iphone 明天": {chinese}, "明": {chinese, japanese},
		"会議": {japanese}, "キャンセル": {japanese}, "ｷｬﾝｾﾙ": {japanese}, "てす": {}, "도서관": {korean},

		"tea": {operators, quoted}, "tea OR lodz": {}, "OR": {operators}, "tea NOT milk": {operators}, "tea -milk": {operators},
		"tea AND coffee": {}, "NEAR(tea coffee)": {}, "words:tea": {}, "caf*": {}, "^tea": {operators, quoted},
		`"tea`: {operators, quoted}, `"`: {quoted}, "*": {signs}, "-": {french, quoted}, "👍": {signs},
		"'; DROP TABLE entries; --": {}, "%": {}, "\u200b": {}, "\x00": {},
	} {
		assert.Equal(t, want, each(b.found(query), func(id string) string { return textOf[id] }), "%q", query)
	}
	assert.Contains(t, b.callFailing("signal_read_messages", historyQuery{Query: strings.Repeat("x", 1001)}), "a few words")
}

func TestSearchFollowsEditsAndDeletes(t *testing.T) {
	for name, indexedFirst := range map[string]bool{"before indexing": false, "after indexing": true} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).startPulling(nil)
			sent := b.logged(fromA("apple", "apple pie")...)
			own := b.send(senderA.UUID, "apple juice")
			if indexedFirst {
				assert.Len(t, b.found("apple"), 3)
			}

			b.logged(signalsim.Message{From: senderA, EditOf: sent[0], Text: "pear"}, signalsim.Message{From: senderA, Delete: sent[1]})
			b.editSent(own, "pear juice")

			assert.Empty(t, b.found("apple"))
			assert.Empty(t, b.found("pie"))
			assert.Equal(t, []string{id(sent[0]), own.MessageID}, b.found("pear"))
		})
	}
}

func TestSearchCoversWhatAMessageCarriesButNotItsQuote(t *testing.T) {
	b := newWorld(t).startPulling(nil)
	sent := b.logged(
		withFile(invoice),
		signalsim.Message{From: senderA, Group: groupOne.ID, Poll: &signalsim.Poll{Question: "Lunch?", Options: []string{"Soup", "Salad"}}},
		signalsim.Text(senderA, strings.Repeat("filler ", 5000)+"needle"),
		signalsim.Message{From: senderA, Text: "yes", Quote: &signalsim.Quote{Author: senderB, Timestamp: 1_700_000_000_000, Text: "needle"}},
	)

	for i, query := range []string{"invoice.pdf", "lunch salad", "needle"} {
		assert.Equal(t, ids(sent[i]), b.found(query), query)
	}
}
