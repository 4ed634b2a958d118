package system

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/internal/tool/verify"
)

func TestAnEditThatClosesACampaignEarlyHoldsItsDrawFirst(t *testing.T) {
	for name, entrantCount := range map[string]int{
		"moved to the close":                         3,
		"with more entrants than one commit decides": 5100,
	} {
		t.Run(name, func(t *testing.T) {
			cluster := newTestCluster(t)
			cluster.createCampaign(spec{Capacity: 2, Draw: &v1alpha1.Draw{At: timeFromNow(time.Hour)}})
			cluster.claimConcurrently(128, generateStudents(entrantCount))

			cluster.editSpec(func(s *spec) { s.ClosesAt = timeFromNow(-time.Second); s.Draw.At = s.ClosesAt })

			cluster.waitForCondition(v1alpha1.Reconciled, true, "CountsAgree")
			assert.Equal(t, 2, cluster.countGrantedClaims())
			assert.Equal(t, entrantCount-2, cluster.QueryInt(t, `SELECT count(*) FROM firstcome.claims WHERE state = 'refused'`))
			report, err := verify.CheckCampaign(t.Context(), cluster.Ledger, cluster.Gate, cluster.key)
			require.NoError(t, err)
			assert.Empty(t, report.Problems)
		})
	}
}
