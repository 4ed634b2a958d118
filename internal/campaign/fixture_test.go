package campaign_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
)

// fixture is a store with a fake clock.
type fixture struct {
	*store
	t      *testing.T
	now    time.Time
	offset int64
}

func newFixture(t *testing.T, spec campaign.Spec) *fixture {
	f := &fixture{store: newStore(), t: t, now: startTime}
	f.configure(spec)
	return f
}

func (f *fixture) configure(spec campaign.Spec) {
	f.transact(f.t, f.now, func(tx *campaign.Transaction) { require.NoError(f.t, tx.Configure("test", spec)) })
}

func (f *fixture) decide(r campaign.Request) campaign.Outcome {
	return f.store.decide(f.t, f.now, r)[0]
}

func (f *fixture) readClaim(student string) campaign.Claim {
	return f.decide(campaign.Request{Action: campaign.ActionRead, Student: student}).Claim
}

// newRecord returns a Kafka record of a claim by student that is admitted at f.now.
func (f *fixture) newRecord(student string) campaign.Request {
	f.offset++
	return campaign.Request{Action: campaign.ActionClaim, Student: student, Record: &campaign.QueuedRecord{
		PartitionOffset: campaign.PartitionOffset{Partition: "log", Offset: f.offset}, AdmittedAt: f.now, Seq: f.campaign.Revision.Seq,
	}}
}

// newVerifiedFixture claims for each of the space-separated students, and verifies the records at cleanup.
func newVerifiedFixture(t *testing.T, spec campaign.Spec, students string) *fixture {
	f := newFixture(t, spec)
	t.Cleanup(func() { f.verifyRecords(t) })
	for student := range strings.FieldsSeq(students) {
		f.claim(student)
	}
	return f
}

// claim sends a claim request. A student whose id starts with "senior" is in the group year-4.
func (f *fixture) claim(student string) campaign.Outcome {
	r := campaign.Request{Action: campaign.ActionClaim, Student: student}
	if strings.HasPrefix(student, "senior") {
		r.Groups = []string{"year-4"}
	}
	return f.decide(r)
}

func (f *fixture) cancelClaim(student string) campaign.Outcome {
	return f.decide(campaign.Request{Action: campaign.ActionCancel, Student: student})
}

func (f *fixture) decideStaffAction(action campaign.Action, student, key string) campaign.Outcome {
	return f.decide(campaign.Request{Action: action, Student: student, Staff: &campaign.StaffRequest{CallerID: "dean", Note: "asked", Code: f.findNewestClaim(student).Code, Key: key}})
}

func (f *fixture) updateSpec(change func(*campaign.Spec)) {
	spec := f.campaign.Spec
	change(&spec)
	f.configure(spec)
}

func (f *fixture) advanceTo(now time.Time) {
	f.now = now
	f.decide(campaign.Request{})
}

// assertClaimants compares the granted students, in grant order, and the waiters with space-separated lists.
func (f *fixture) assertClaimants(expectedGranted, expectedWaiters string) {
	f.t.Helper()
	joinStudents := func(claims []campaign.Claim) string {
		var students []string
		for _, claim := range claims {
			students = append(students, claim.Student)
		}
		return strings.Join(students, " ")
	}
	granted := f.listByState(campaign.Granted)
	slices.SortFunc(granted, func(a, b campaign.Claim) int { return cmp.Compare(a.Number, b.Number) })
	assert.Equal(f.t, []string{expectedGranted, expectedWaiters}, []string{joinStudents(granted), joinStudents(f.listByState(campaign.Waitlisted))})
}

func newSeniorPools(reserved int) []campaign.Pool {
	return []campaign.Pool{{Name: "seniors", Groups: []string{"year-4"}, Reserved: reserved, ReleaseAt: addHours(1)}}
}
