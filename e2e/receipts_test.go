package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestReceiptGoesToTheAuthor(t *testing.T) {
	b := NewWorld(t).Start(Setup{})

	receipt := b.AwaitReceipt(b.Signal.Emit(signalsim.GroupText(SenderC, GroupOne, "hello")))

	assert.Equal(t, SenderC.UUID, receipt.To.UUID)
	assert.Empty(t, receipt.Group)
	assert.Equal(t, signalsim.Read, receipt.Receipt)
}
