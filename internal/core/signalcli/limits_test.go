package signalcli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/short"
)

func parseMessage(name, fields string) (Event, error) {
	return parseEvent([]byte(`{"envelope":{"sourceUuid":"a11ce000-1b2c-4d3e-8f40-000000000101","sourceName":"` + name +
		`","timestamp":1,"dataMessage":{` + fields + `}}}`))
}

func TestEventWithTooManyItemsIsNotDecoded(t *testing.T) {
	for list, item := range map[string]string{
		`"attachments":[ITEMS]`:                `{"id":"a","size":1}`,
		`"pollCreate":{"options":[ITEMS]}`:     `"\""`,
		`"pollVote":{"optionIndexes":[ITEMS]}`: `1`,
	} {
		withItems := func(count int) error {
			_, err := parseMessage("", strings.Replace(list, "ITEMS", strings.Repeat(item+",", count)+item, 1))
			return err
		}
		assert.NoError(t, withItems(10_000), list)
		assert.Equal(t, errMalformed, withItems(60_000), list)
	}
	_, err := parseMessage("", `"message":"[`+strings.Repeat("},{", 60_000)+`"`)
	assert.NoError(t, err, "a text has no items")
}

func TestHugeFieldIsCut(t *testing.T) {
	short.Skip(t)
	huge := strings.Repeat("x", 1<<20)
	for _, fields := range []string{
		`"message":"HUGE"`,
		`"message":"hi","quote":{"id":1,"text":"HUGE"}`,
		`"attachments":[{"id":"HUGE","filename":"HUGE","caption":"HUGE"}]`,
		`"message":"hi","previews":[{"url":"HUGE"},{"title":"HUGE"},{"description":"HUGE"}]`,
		`"contacts":[{"name":{"given":"HUGE"},"phone":[{"value":"HUGE"}]}]`,
		`"pollCreate":{"question":"HUGE","options":["HUGE","HUGE","HUGE","HUGE","HUGE"]}`,
		`"payment":{"note":"HUGE"}`,
	} {
		e, err := parseMessage("", strings.ReplaceAll(fields, "HUGE", huge))
		require.NoError(t, err, fields)

		kept, err := json.Marshal(e)
		require.NoError(t, err)
		assert.Less(t, len(kept), MaxBodyBytes+1000, fields)
		assert.Positive(t, strings.Count(string(kept), "x…"), fields)
	}
}

func TestNamesAndEmojiAreCutInAnEventOfAnySize(t *testing.T) {
	long := strings.Repeat("x", 2*maxNameBytes)

	e, err := parseMessage(long, `"reaction":{"emoji":"`+long+`"},"groupInfo":{"groupId":"`+strings.Repeat("A", 43)+`=","groupName":"`+long+`"}`)

	require.NoError(t, err)
	for _, got := range []string{e.Sender.Name, e.Chat.Name, e.Message.Emoji} {
		assert.Equal(t, long[:maxNameBytes]+"…", got)
	}
}

func TestLongestTextOfAPhoneStaysWhole(t *testing.T) {
	const longest = 64 << 10

	e, err := parseMessage("", `"message":"`+strings.Repeat(`\u0001`, longest)+`"`)

	require.NoError(t, err)
	assert.Len(t, e.Message.Body.Plain, longest)
	assert.Nil(t, e.Message.LongText)
}
