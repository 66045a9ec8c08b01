package interop

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The scenarios here ask the daemon itself. They hold the simulator to what the bridge's own tests take for granted.

type address struct{ UUID, Number string }

// addressOf sends to a recipient past the bridge, and returns whom the daemon takes them for.
func (w *world) addressOf(recipient string) address {
	w.t.Helper()
	answer := w.rpc("send", arguments{"account": w.account.Number, "recipient": []string{recipient}, "message": "Hello"})
	require.Zero(w.t, answer.Error)
	var sent struct {
		Results []struct{ RecipientAddress address }
	}
	require.NoError(w.t, json.Unmarshal(answer.Result, &sent))
	require.Len(w.t, sent.Results, 1)
	return sent.Results[0].RecipientAddress
}

func TestTheDaemonTiesANumberToItsUUIDOnlyWithProof(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		agent := w.startAgent(nil)
		shows := w.addPerson("Shows")
		hides := w.addPhone(person{Name: "Hides", Number: newNumber(), NumberHidden: true})

		for _, p := range []person{shows, hides} {
			assert.Equal(t, address{Number: p.Number}, w.addressOf(p.Number))
			agent.hear(p, message{Text: "An answer is sealed"})
		}
		assert.Equal(t, address{shows.UUID, shows.Number}, w.addressOf(shows.UUID))
		assert.Equal(t, address{UUID: hides.UUID}, w.addressOf(hides.UUID))

		require.Zero(t, w.rpc("getUserStatus", arguments{"account": w.account.Number, "recipient": []string{hides.Number}}).Error)
		assert.Equal(t, address{hides.UUID, hides.Number}, w.addressOf(hides.UUID))

		first := w.addPerson("Writes first")
		agent.hear(first, message{Text: "A first message is not"})
		assert.Equal(t, address{UUID: first.UUID}, w.addressOf(first.UUID))
	})
}

func TestTheDaemonDropsAnAccountThatIsUnlinkedWhileItReceives(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		const invalidParams = -32602
		w.startAgent(nil).hear(w.a, message{Text: "Hello"})

		w.unlink(w.account)

		w.until("the account to go", func() bool {
			return w.rpc("listGroups", arguments{"account": w.account.Number}).Error.Code == invalidParams
		})
		assert.NotContains(t, string(w.rpc("listAccounts", arguments{}).Result), w.account.Number)
	})
}
