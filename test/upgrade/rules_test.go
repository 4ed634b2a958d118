package upgrade

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These rules differ from the released binary's, and must hold for the rows that it stored.
func TestCurrentRulesApplyToStoredData(t *testing.T) {
	t.Parallel()
	i := startInstallation(t)

	t.Run("NFC and NFD are one student", func(t *testing.T) {
		stored := readStoredExport(t, "seats")
		seat := stored[len(stored)-1]
		require.Equal(t, JoseNFD, seat.Student)
		for _, id := range []string{JoseNFC, JoseNFD} {
			for _, method := range []string{http.MethodGet, http.MethodPut} {
				claim := decodeJSON[Claim](t, i.send(t, http.StatusOK, NewClaimRequest(method, "seats", Caller{ID: id})))
				assert.Equal(t, seat.Code, claim.Code, "%s as %+q", method, id)
			}
		}
		assert.Equal(t, stored, i.exportClaims(t, "seats"))
		i.assertDeviceIsDeleted(t, JoseNFC, "push-jose")
	})

	t.Run("claims with one normalized id are kept and reported", func(t *testing.T) {
		claims := i.exportClaims(t, "duplicates")
		assert.Equal(t, []string{JoseNFD, JoseNFC, "20270001", "20270001 "}, listStudents(claims))
		assert.Equal(t, readStoredExport(t, "duplicates"), claims)
		problems := i.verifyRecords(t, "duplicates")
		require.Len(t, problems, 2)
		for _, problem := range problems {
			assert.Contains(t, problem, "have the same normalized id")
		}
		assert.Contains(t, problems[0]+problems[1], "jos")
		assert.Contains(t, problems[0]+problems[1], "20270001")
	})

	t.Run("an enrollment waits behind earlier enrollments", func(t *testing.T) {
		claim := decodeJSON[Claim](t, i.send(t, http.StatusAccepted, NewStaffRequest(http.MethodPut, "enrolled", "enrolled-3")))
		require.Equal(t, 3, claim.Position)
		i.assertPromotionOrder(t, "enrolled", "holder", "enrolled-2", "enrolled-1", "enrolled-3", "waiter-1", "waiter-2")
		assert.Empty(t, i.verifyRecords(t, "enrolled"))
	})

	t.Run("a waiter's groups are stored by a repeated claim", func(t *testing.T) {
		i.send(t, http.StatusAccepted, NewClaimRequest(http.MethodPut, "no-pools", Caller{ID: "senior", Groups: []string{"year-4"}}))
		i.patchSpec(t, "no-pools", `{"capacity": 2, "pools": [{"name": "seniors", "groups": ["year-4"], "reserved": 1}]}`)
		waitUntil(t, func(c *assert.CollectT) { assert.Equal(c, "granted", i.getClaim(c, "no-pools", "senior").State) })
		assert.Equal(t, 1, i.getClaim(t, "no-pools", "junior").Position)
		assert.Empty(t, i.verifyRecords(t, "no-pools"))
	})

	t.Run("a campaign whose coupons have expired closes", func(t *testing.T) {
		waitUntil(t, func(c *assert.CollectT) {
			assert.Equal(c, "Closed", i.listCampaigns(c).getStatuses()["expired"]["phase"])
		})
		i.send(t, http.StatusConflict, NewClaimRequest(http.MethodPut, "expired", Caller{ID: "latecomer"}))
		assert.Empty(t, i.verifyRecords(t, "expired"))
	})
}
