package system

import (
	"crypto/ed25519"
	"encoding/base64"
	"net/http"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/auth"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

func newRehearsal() (*v1alpha1.Rehearsal, ed25519.PrivateKey) {
	public, private, _ := ed25519.GenerateKey(nil)
	return &v1alpha1.Rehearsal{PublicKey: base64.StdEncoding.EncodeToString(public)}, private
}

func TestARehearsalsTokensWorkForItAloneAndNeverAsStaff(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 5})
	regularKey := cluster.key
	cluster.key.Name = "rehearsal"
	rehearsal, private := newRehearsal()
	_, otherPrivateKey := newRehearsal()
	cluster.createCampaign(spec{Capacity: 5, Rehearsal: rehearsal})
	token := testenv.Must(auth.SignRehearsal(private, cluster.key, "a", time.Hour))
	requestStatus := func(method, path, token string) int {
		return cluster.issuer.Do(load.Request{Method: method, Path: path, Token: token}).Status
	}
	staffToken := jwt.NewWithClaims(jwt.SigningMethodEdDSA, jwt.MapClaims{
		"sub": "a", "aud": cluster.key.String(), "exp": time.Now().Add(time.Hour).Unix(), "groups": []string{httpapi.StaffGroup + cluster.key.Namespace},
	})
	staffToken.Header["typ"] = "firstcome-rehearsal"

	assert.Equal(t, http.StatusCreated, requestStatus(http.MethodPut, load.ClaimPath(cluster.key), token))
	assert.Equal(t, http.StatusUnauthorized, requestStatus(http.MethodPut, load.ClaimPath(cluster.key), testenv.Must(auth.SignRehearsal(otherPrivateKey, cluster.key, "a", time.Hour))))
	assert.Equal(t, http.StatusUnauthorized, requestStatus(http.MethodPut, load.ClaimPath(regularKey), testenv.Must(auth.SignRehearsal(private, regularKey, "a", time.Hour))))
	assert.Equal(t, http.StatusUnauthorized, requestStatus(http.MethodGet, "/v1/campaigns", token))
	assert.Equal(t, http.StatusForbidden, requestStatus(http.MethodGet, load.CampaignPath(cluster.key)+"/claims", testenv.Must(staffToken.SignedString(private))))

	// The rehearsal is erased despite Retain, and its key is invalid for a new campaign with its name.
	cluster.deleteCampaign()
	assert.Zero(t, cluster.countGrantedClaims())
	cluster.createCampaign(spec{Capacity: 5})
	assert.Contains(t, []int{http.StatusUnauthorized, http.StatusNotFound}, requestStatus(http.MethodPut, load.ClaimPath(cluster.key), token))
	assert.Zero(t, cluster.countGrantedClaims())
}

func TestARehearsalAdoptsNoRecordsAndIsSetOnlyAtCreation(t *testing.T) {
	cluster := newTestCluster(t)
	rehearsal, _ := newRehearsal()
	cluster.createCampaign(spec{Capacity: 5})
	cluster.requireGrant("a")
	patch := func(body string) error {
		return admin.Patch(t.Context(), cluster.newObject(), client.RawPatch(types.MergePatchType, []byte(body)))
	}
	require.ErrorContains(t, patch(`{"spec":{"rehearsal":{"publicKey":"`+rehearsal.PublicKey+`"}}}`), "only when the campaign is created")
	cluster.deleteCampaign()

	cluster.createCampaign(spec{Capacity: 5, Rehearsal: rehearsal})

	cluster.waitForCondition(v1alpha1.Ready, false, "NameInUse")
	require.ErrorContains(t, patch(`{"spec":{"rehearsal":null}}`), "only when the campaign is created")
	require.ErrorContains(t, patch(`{"spec":{"listed":true}}`), "cannot be listed")
	cluster.deleteCampaign()
	assert.Equal(t, 1, cluster.countGrantedClaims())
}

func TestAForceDeletedRehearsalIsErasedAndNotAdopted(t *testing.T) {
	cluster := newTestCluster(t)
	rehearsal, _ := newRehearsal()
	cluster.createCampaign(spec{Capacity: 5, Rehearsal: rehearsal})
	cluster.requireGrant("a")
	cluster.stopOperator()
	cluster.forceDelete()
	object := cluster.newObject()
	object.Spec.Capacity = 5
	require.NoError(t, admin.Create(t.Context(), object))

	cluster.startOperator()

	cluster.waitForCondition(v1alpha1.Ready, true, "Applied")
	testenv.WaitUntil(t, func(c *assert.CollectT) {
		assert.Equal(c, campaign.NoClaim, cluster.issuer.SendClaimRequest(http.MethodGet, cluster.key, "a").Reason())
	})
	assert.Zero(t, cluster.countGrantedClaims())
}
