package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestEditsAndDeletesKeepTheFirstID(t *testing.T) {
	t.Parallel()
	for name, host := range map[string]hostsim.Profile{
		"coalescing": hostsim.AgentFramework, "no coalescing": hostsim.Plugin, "MCPL 0.4": hostsim.OldAgentFramework,
	} {
		t.Run(name, func(t *testing.T) {
			b := NewWorld(t).Start(Setup{Host: &host})

			first := b.EmitAndAwait(signalsim.Text(SenderA, "at six"))
			second := b.EmitAndAwait(signalsim.Message{From: SenderA, EditOf: first, Text: "at seven"})
			b.EmitAndAwait(signalsim.Message{From: SenderA, EditOf: second, Text: "at eight"})
			last := b.EmitAndAwait(signalsim.Message{From: SenderA, EditOf: first, Text: "at nine"})
			idLine := "\n[id " + ID(first) + "]"
			assert.Equal(t, []string{"[edited] Sender A: at nine" + idLine}, b.StoredTexts(DM(SenderA)))
			b.EmitAndAwait(signalsim.Message{From: SenderA, Delete: last})

			got := b.Accepted()
			assert.Equal(t, IDs(first, first, first, first, first), MessageIDs(got))
			assert.Equal(t, []string{
				"Sender A: at six" + idLine,
				"[edited] Sender A: at seven" + idLine,
				"[edited] Sender A: at eight" + idLine,
				"[edited] Sender A: at nine" + idLine,
				"[deleted] Sender A deleted their message (id " + ID(first) + ")",
			}, Texts(got))
			assert.Subset(t, got[4].Tags, []string{"chat:deleted", "chat:ambient"})
			assert.Empty(t, b.StoredTexts(DM(SenderA)))

			if !host.Coalesces {
				assert.ElementsMatch(t, []string{"chat:edited", "chat:ambient", "chat:from-human", "chat:private"}, got[1].Tags)
				assert.Equal(t, make([]*hostsim.Coalesce, 5), Each(got, func(d hostsim.Delivery) *hostsim.Coalesce { return d.Coalesce }))
				return
			}
			assert.Subset(t, got[1].Tags, []string{"chat:edited", "chat:addressed", "chat:dm"})
			key := got[0].Coalesce.Key
			assert.Equal(t,
				[]hostsim.Coalesce{{Key: key, Initial: true}, {Key: key}, {Key: key}, {Key: key}, {Key: key, Retract: true}},
				Each(got, func(d hostsim.Delivery) hostsim.Coalesce { return *d.Coalesce }))
		})
	}
}
