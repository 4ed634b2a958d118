package chaos

import (
	"hash/crc32"
	"time"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/internal/testenv"
)

const (
	eligibleGroup = "students"
	seniorGroup   = "year-4"
)

// pickRules gives the campaign a seeded choice of the optional rules. Some rounds have none.
func (r *round) pickRules(s *spec) {
	if r.random.IntN(2) == 0 {
		s.Waitlist = &v1alpha1.Waitlist{Size: 1 + r.random.Int32N(15)}
	}
	if r.random.IntN(3) == 0 {
		s.Eligibility = &v1alpha1.Eligibility{Groups: []v1alpha1.Group{eligibleGroup}}
	}
	if r.random.IntN(2) == 0 {
		s.Pools = []v1alpha1.Pool{{Name: "seniors", Groups: []v1alpha1.Group{seniorGroup}, Reserved: 1 + r.random.Int32N(s.Capacity/2)}}
		if r.random.IntN(2) == 0 {
			s.Pools[0].ReleaseAt = timeAfterMillis(300 + r.random.IntN(1000))
		}
	}
	if r.random.IntN(3) == 0 {
		s.Draw = &v1alpha1.Draw{At: timeAfterMillis(300 + r.random.IntN(700))}
	}
}

// clampSpec adjusts s so that it passes the CRD's validation.
func clampSpec(s *spec) {
	for _, pool := range s.Pools {
		s.Capacity = max(s.Capacity, pool.Reserved)
	}
	parse := func(t v1alpha1.Time) time.Time { return testenv.Must(time.Parse(time.RFC3339Nano, string(t))) }
	if s.Draw != nil && s.ClosesAt != "" && parse(s.ClosesAt).Before(parse(s.Draw.At)) {
		s.ClosesAt = s.Draw.At
	}
}

// computeGroups makes a tenth of the students guests, and three tenths seniors.
func computeGroups(student string) []string {
	switch n := crc32.ChecksumIEEE([]byte(student)) % 10; {
	case n == 0:
		return nil
	case n <= 3:
		return []string{eligibleGroup, seniorGroup}
	default:
		return []string{eligibleGroup}
	}
}
