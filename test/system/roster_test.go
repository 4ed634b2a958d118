package system

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/operator"
	"github.com/firstcome/firstcome/internal/testenv"
)

func newRosterSpec(roster v1alpha1.Roster) spec {
	roster.ConfigMap = "majors"
	return spec{Capacity: 10, Eligibility: &v1alpha1.Eligibility{Roster: &roster}}
}

func (cluster *testCluster) newRosterConfigMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{Namespace: cluster.key.Namespace, Name: "majors"}
}

func (cluster *testCluster) saveRoster(text string) {
	cluster.Helper()
	file := cluster.newRosterConfigMap()
	file.Data = map[string]string{"roster.csv": text}
	err := admin.Update(cluster.Context(), file)
	if apierrors.IsNotFound(err) {
		err = admin.Create(cluster.Context(), file)
	}
	require.NoError(cluster, err)
}

func (cluster *testCluster) waitForRosterSize(size int32) {
	cluster.Helper()
	testenv.WaitUntil(cluster, func(c *assert.CollectT) { assert.Equal(c, &size, cluster.getObject().Status.RosterSize) })
}

func (cluster *testCluster) requireNotEligible(student string) {
	cluster.Helper()
	cluster.requireResponse(http.MethodPut, student, http.StatusForbidden, campaign.NotEligible)
}

func TestEditingARosterTakesEffectAndEvictsNobody(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.saveRoster("\uFEFFSpring roster\r\n\r\nName;Student ID\r\nKim; 00123 \r\nLee;00124\r\n")
	cluster.createCampaign(newRosterSpec(v1alpha1.Roster{Column: "student_id"}))
	cluster.waitForRosterSize(2)
	code := cluster.requireGrant("00123")
	cluster.requireNotEligible("123")
	cluster.requireNotEligible("00125")

	cluster.saveRoster("00125\n")
	cluster.waitForRosterSize(1)
	cluster.requireGrant("00125")
	cluster.requireNotEligible("00124")
	assert.Equal(t, code, cluster.requireResponse(http.MethodPut, "00123", http.StatusOK, "").Claim().Code)

	cluster.editSpec(func(s *spec) { s.Eligibility = nil })
	assert.Nil(t, cluster.getObject().Status.RosterSize)
	cluster.requireGrant("00124")
}

func TestARosterFromKoreanExcelIsReadOnceItsEncodingIsNamed(t *testing.T) {
	cluster := newTestCluster(t)
	file := cluster.newRosterConfigMap()
	// 학번,이름 and a student called 김, in EUC-KR.
	file.BinaryData = map[string][]byte{"roster.csv": []byte("\xc7\xd0\xb9\xf8,\xc0\xcc\xb8\xa7\r\n20270001,\xb1\xe8\r\n")}
	file.Data = map[string]string{"notes": "from the registrar"}
	require.NoError(t, admin.Create(t.Context(), file))
	cluster.createCampaign(newRosterSpec(v1alpha1.Roster{Column: "학번"}))
	assert.Contains(t, cluster.waitForCondition(v1alpha1.Ready, false, "RosterUnreadable"), "set key to one of its keys (roster.csv, notes)")
	cluster.editSpec(func(s *spec) { s.Eligibility.Roster.Key = "roster.csv" })
	assert.Contains(t, cluster.waitForCondition(v1alpha1.Ready, false, "RosterUnreadable"), "encoding")
	cluster.requireNotEligible("20270001")
	cluster.editSpec(func(s *spec) { s.Eligibility.Roster.Encoding = "euc-kr" })
	cluster.waitForCondition(v1alpha1.Ready, true, "Applied")
	cluster.requireGrant("20270001")
}

func TestAnUnreadableRosterKeepsTheLastGoodOneAndWithNoneAdmitsNobody(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(newRosterSpec(v1alpha1.Roster{}))
	assert.Regexp(t, "no such ConfigMap.*Nobody is admitted", cluster.waitForCondition(v1alpha1.Ready, false, "RosterUnreadable"))
	cluster.waitForRosterSize(0)
	cluster.requireNotEligible("20270001")

	cluster.saveRoster("20270001\n20270002\n20270003\n")
	cluster.waitForCondition(v1alpha1.Ready, true, "Applied")
	cluster.requireGrant("20270001")

	cluster.saveRoster("20270004\n2.027E+07\n")
	assert.Regexp(t, "line 2: .*reformatted as a number.*last good roster", cluster.waitForCondition(v1alpha1.Ready, false, "RosterUnreadable"))
	cluster.requireGrant("20270002")
	cluster.requireNotEligible("20270004")

	// The last valid roster survives the deletion of its ConfigMap, an operator restart and other edits.
	cluster.stopOperator()
	require.NoError(t, admin.Delete(t.Context(), cluster.newRosterConfigMap()))
	cluster.startOperator()
	cluster.editSpec(func(s *spec) { s.Capacity = 20 })
	cluster.waitForStatus("Open", 2, 18)
	cluster.waitForRosterSize(3)
	assert.Equal(t, http.StatusCreated, cluster.StartIssuer(t).SendClaimRequest(http.MethodPut, cluster.key, "20270003").Status)
}

func TestAForbiddenRosterIsReportedAsAKubernetesError(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.saveRoster("20270001\n")
	cluster.createCampaign(newRosterSpec(v1alpha1.Roster{}))
	cluster.stopOperator()

	var isAccessRestored atomic.Bool
	cluster.startOperator(func(config *operator.Config) {
		interceptRequests(config, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
			if strings.HasSuffix(r.URL.Path, "/configmaps/majors") && !isAccessRestored.Load() {
				return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody}, nil
			}
			return next.RoundTrip(r)
		})
	})
	cluster.waitForCondition(v1alpha1.Ready, false, "KubernetesError")
	cluster.requireGrant("20270001")
	isAccessRestored.Store(true)
	cluster.waitForCondition(v1alpha1.Ready, true, "Applied")
}

func TestSkippedRosterRowsAreCountedAndReportedByLine(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.saveRoster("name,student_id\nKim,20270001\nLee,\nPark,20270003\nTotal,2\n")
	cluster.createCampaign(newRosterSpec(v1alpha1.Roster{Column: "student_id"}))
	cluster.waitForRosterSize(2)
	assert.EqualValues(t, 2, cluster.getObject().Status.RosterSkipped)
	cluster.waitForEvent("RosterRowsSuspect", "line 3")
}
