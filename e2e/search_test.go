package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
)

func TestSearchFindsWordsAsPeopleTypeThem(t *testing.T) {
	const (
		french, german, decomposed = "Rendez-vous au CAFÉ", "Die Straße nach Łódź", "cafe\u0301 ПРИВЕТ"
		chinese, japanese, korean  = "我们明天去图书馆看iPhone", "明日の会議はキャンセルです", "도서관에서 만나요"
		operators, quoted, signs   = "tea OR coffee, NOT milk", `she said "tea" - twice`, "2 * 3 👍🏽"
	)
	texts := []string{french, german, decomposed, chinese, japanese, korean, operators, quoted, signs}
	b := NewWorld(t).StartPlainMCP(nil)
	textOf := map[string]string{}
	for i, timestamp := range b.EmitAndAwaitCommit(FromA(texts...)...) {
		textOf[ID(timestamp)] = texts[i]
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
		assert.Equal(t, want, Each(b.SearchIDs(query), func(id string) string { return textOf[id] }), "%q", query)
	}
	assert.Contains(t, b.CallFailing("signal_read_messages", HistoryQuery{Query: strings.Repeat("x", 1001)}), "a few words")
}
