package consent_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/attachments"
	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

const countChunks = "SELECT count(*) FROM records WHERE book GLOB 'card-file:*'"

// proposeFiles opens a card for files of random bytes, and returns it with their content.
func proposeFiles(b *Bridge, sizes ...int) (card ApprovalCard, contents [][]byte) {
	b.T.Helper()
	random, letter := rand.NewChaCha8([32]byte{}), SendRequest{Recipient: SenderC.UUID, Message: "the files"}
	for _, size := range sizes {
		content := make([]byte, size)
		_, _ = random.Read(content) // it never fails
		contents, letter.Attachments = append(contents, content), append(letter.Attachments, DataURI("application/zip", content))
	}
	require.Equal(b.T, "pending", b.SendWith(letter).Status)
	return b.CardAbout(SenderA, letter.Message), contents
}

func filesSentTo(b *Bridge, to signalsim.Person) (contents [][]byte) {
	for _, sent := range b.Signal.Sent(signalsim.KindMessage) {
		for _, file := range sent.Files {
			if sent.To.UUID == to.UUID {
				contents = append(contents, file.Data)
			}
		}
	}
	return contents
}

func TestCardKeepsFilesInSmallRecordsAndSendsThemWhole(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		const chunk = 32 << 10
		b := NewWorld(t).Start(Supervised(nil))
		card, contents := proposeFiles(b, 1, chunk-1, chunk, chunk+1, 3*chunk)
		assert.Less(t, b.QueryLog("SELECT max(length(value)) FROM records")[0], int64(2*chunk))

		b.OwnerSays("approve " + card.Code)

		b.AwaitTextTo(SenderA, "approved, and done")
		assert.Equal(t, contents, filesSentTo(b, SenderC))
		assert.Equal(t, []int64{0}, b.QueryLog(countChunks))
	})
}

func TestFilesOfACardThatIsNotApprovedAreErased(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*Bridge, ApprovalCard){
		"rejected": func(b *Bridge, c ApprovalCard) { b.OwnerSays("reject " + c.Code) },
		"expired":  func(*Bridge, ApprovalCard) {},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Supervised(Settings{"SIGNAL_APPROVAL_SECONDS": "5"}))
			card, _ := proposeFiles(b, 40_000)
			require.Equal(t, []int64{2}, b.QueryLog(countChunks))

			end(b, card)

			b.Eventually("the erasure", func() bool { return b.QueryLog(countChunks)[0] == 0 })
			assert.Empty(t, filesSentTo(b, SenderC))
		})
	}
}

func TestOwnerIsToldWhyACardWentOutInPart(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		card, contents := proposeFiles(b, 10, 10, 10)
		hanging := blockSend(b, func() { b.OwnerSays("approve " + card.Code) })

		b.EditLog("DELETE FROM records WHERE book GLOB 'card-file:*' AND key = '1/0'")
		hanging.Release()

		assert.Contains(t, b.AwaitTextTo(SenderA, "only in part").Text, "became unreadable")
		assert.Equal(t, contents[:1], filesSentTo(b, SenderC))
	})
}

func TestCardOfAnEarlierVersionSendsTheFilesInItsRecord(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		card, contents := proposeFiles(b, 40_000)
		inline, err := json.Marshal([]attachments.File{{Name: "a.zip", MIME: "application/zip", Data: contents[0]}})
		require.NoError(t, err)
		b.EditLog("DELETE FROM records WHERE book = ?", fmt.Sprint("card-file:", card.Code))
		b.EditLog("UPDATE records SET value = json_set(json_remove(value, '$.sizes'), '$.files', json(?)) WHERE book = 'card-action'", string(inline))

		hanging := blockSend(b, func() { b.OwnerSays("approve " + card.Code) })
		assert.Equal(t, []int64{2}, b.QueryLog(countChunks), "they are not held in memory")
		hanging.Release()

		b.AwaitTextTo(SenderA, "approved, and done")
		assert.Equal(t, contents, filesSentTo(b, SenderC))
	})
}
