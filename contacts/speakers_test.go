package contacts_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
)

func TestAGroupsSpeakersCostNothingPerMessage(t *testing.T) {
	const group channels.ID = "signal:group:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="
	speaker := func(n int) channels.UUID { return channels.UUID(fmt.Sprintf("00000000-0000-4000-8000-%012d", n)) }
	dir := contacts.NewDirectory(contacts.Policy{Users: []channels.Person{{UUID: speaker(1000)}}}, nil)
	update := make([]channels.Chat, 1001)
	for n := range update {
		update[n] = channels.Chat{ID: group, Speakers: []channels.UUID{speaker(n)}}
	}

	next := 0
	allocations := testing.AllocsPerRun(999, func() { dir.Learn(update[next]); next++ })

	assert.Zero(t, allocations, "a new speaker doesn't copy the others")
	assert.False(t, dir.Admits(group))
	assert.True(t, dir.Learn(update[1000]))
	assert.False(t, dir.Learn(update[1000]))
	assert.True(t, dir.Admits(group))
	assert.Len(t, dir.Chat(group).Speakers, 1001)
	dir.Forget(group)
	assert.False(t, dir.Admits(group))
}
