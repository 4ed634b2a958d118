package gate_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/gate"
	"github.com/firstcome/firstcome/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m.Run) }

var key = campaign.Key{Namespace: "default", Name: "lecture"}

func newSnapshot(issued int) *campaign.Campaign {
	return &campaign.Campaign{
		Key: key, ID: 7, Revision: campaign.Revision{Seq: int64(issued), ID: 1<<62 + int64(issued)},
		Spec: campaign.Spec{Capacity: 2}, Issued: issued,
	}
}

func TestPublishReplacesTheGateAndKeepsTheDurableRevision(t *testing.T) {
	stack, older, newer := testenv.NewWithoutSchema(t), newSnapshot(1), newSnapshot(2)
	publish := func(update gate.Update) int {
		return testenv.Must(stack.Gate.Publish(t.Context(), time.Now(), update))
	}
	assert.Equal(t, 1, publish(gate.Update{Campaign: older, Durable: true}))
	require.NoError(t, stack.Redis.ScriptFlush(t.Context()).Err())
	assert.Equal(t, 0, publish(gate.Update{Campaign: newer}))

	contents := testenv.Must(stack.Gate.ReadOne(t.Context(), key))
	assert.Equal(t, gate.Contents{
		CampaignID: 7, Revision: newer.Revision, Capacity: 2, Issued: 2,
		Available: map[campaign.Lane]int{campaign.GeneralLane: 0}, DurableID: older.Revision.ID,
	}, contents)
	assert.True(t, contents.IsSoldOutSince(older, campaign.GeneralLane))
	assert.False(t, contents.IsSoldOutSince(newSnapshot(3), campaign.GeneralLane), "the gate is older than the snapshot")
}

func TestTheGateExpiresAnHourAfterTheClose(t *testing.T) {
	stack, c, now := testenv.NewWithoutSchema(t), newSnapshot(1), time.Now()
	for closesAt, expected := range map[time.Time]time.Duration{{}: 24 * time.Hour, now.Add(time.Hour): 2 * time.Hour, now.Add(-2 * time.Hour): 0} {
		c.Spec.ClosesAt = closesAt
		testenv.Must(stack.Gate.Publish(t.Context(), now, gate.Update{Campaign: c}))
		assert.InDelta(t, expected, stack.Redis.PTTL(t.Context(), gate.FormatKey(key)).Val(), float64(time.Minute))
	}
}

func TestKeyOfAnotherTypeReadsAsMissingAndIsReplaced(t *testing.T) {
	stack := testenv.NewWithoutSchema(t)
	require.NoError(t, stack.Redis.Set(t.Context(), gate.FormatKey(key), "text", 0).Err())
	assert.Zero(t, testenv.Must(stack.Gate.ReadOne(t.Context(), key)))
	testenv.Must(stack.Gate.Publish(t.Context(), time.Now(), gate.Update{Campaign: newSnapshot(1)}))
	assert.Equal(t, 1, testenv.Must(stack.Gate.ReadOne(t.Context(), key)).Issued)
}

func TestFailedRedisIsNotCalledUntilAProbeSucceeds(t *testing.T) {
	stack := testenv.NewWithoutSchema(t)
	stack.RedisServer.Pause()
	_, err := stack.Gate.ReadOne(t.Context(), key)
	require.Error(t, err)
	_, err = stack.Gate.ReadOne(t.Context(), key)
	require.ErrorIs(t, err, gate.ErrDown)
	stack.RedisServer.Resume()
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.True(c, stack.Gate.IsUp()) })
}
