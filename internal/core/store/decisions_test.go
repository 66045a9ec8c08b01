package store

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
)

func TestStrangersDecisionsPushOutNobodyWhoIsHeard(t *testing.T) {
	log := openLog(t, t.TempDir())
	batch := Batch{Messages: []channels.Message{message(1, "hello")}, Decisions: []Decision{{Chat: direct, Author: author, Heard: true}}}
	for i := range 2 * MaxDecisions {
		stranger := channels.UUID(fmt.Sprint("stranger-", i))
		batch.Decisions = append(batch.Decisions, Decision{Chat: channels.Direct(stranger), Author: stranger})
	}

	require.NoError(t, log.Append(batch))

	assert.Equal(t, MaxDecisions, countRows(t, log.db, "decisions WHERE NOT heard"))
	assert.Equal(t, 1, countRows(t, log.db, "decisions WHERE heard"))
}

func TestOldDecisionsGoWithoutNewOnes(t *testing.T) {
	log := openLog(t, t.TempDir())
	require.NoError(t, log.Append(Batch{
		Messages:  []channels.Message{message(1, "hello")},
		Decisions: []Decision{{Chat: direct, Author: author}, {Chat: group, Author: author}},
	}))
	execute(t, log.db, "UPDATE decisions SET at = at - ? WHERE channel = ?", decisionTTL.Microseconds()+1e6, string(group))

	require.NoError(t, log.db.DropStale())

	assert.Equal(t, 1, countRows(t, log.db, "decisions"))
	assert.Equal(t, 1, countRows(t, log.db, "decisions WHERE channel = '"+string(direct)+"'"))
}
