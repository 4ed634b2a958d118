package campaign

import "time"

// Admit returns the availability of r's lane, and the reason for refusing r as a new claim, or "".
func (c *Campaign) Admit(r Request) (LaneAvailability, Reason) {
	pool := c.Spec.FindPool(r.Groups)
	switch phase := c.Phase(); {
	case c.isForOtherRehearsal(r):
		return LaneAvailability{}, NotFound
	case c.IsCancelled():
		return LaneAvailability{}, WasCancelled
	case phase == PhaseClosing || phase == PhaseClosed:
		return LaneAvailability{}, Closed
	case !c.Spec.IsEligible(r.Student, r.Groups):
		return LaneAvailability{}, NotEligible
	case phase == PhasePaused:
		return LaneAvailability{}, Paused
	case phase == PhaseScheduled || c.Spec.OpeningTime(pool).After(c.ScheduleTime):
		return LaneAvailability{}, NotOpen
	}
	availability := c.computeAvailability(pool)
	if availability.Available == 0 {
		return availability, SoldOut
	}
	return availability, ""
}

// A student may claim again in one campaign ReclaimBurst times in a row, and then once every ReclaimInterval.
const (
	ReclaimBurst    = 10
	ReclaimInterval = time.Minute
)

// admitClaim is Admit plus the rate limit on replacing newest, the student's previous claim.
func (c *Campaign) admitClaim(r Request, newest *ClaimRow, now time.Time) Reason {
	_, refusal := c.Admit(r)
	if refusal == "" && newest.isRateLimited(now) {
		return TooManyClaims
	}
	return refusal
}

func (r *ClaimRow) isRateLimited(now time.Time) bool {
	return r != nil && r.ReclaimsResetAt.Sub(now) > (ReclaimBurst-1)*ReclaimInterval
}

// PredictOutcome returns the state that r would get as a new claim at now, or the reason for refusing it.
// It ignores the student's other claims.
func (c *Campaign) PredictOutcome(r Request, now time.Time) (ClaimState, Reason) {
	if c.Catalog != nil && !c.IsCancelled() {
		if refusal := admitToMember(c.Catalog, c, r.Student, r.Groups, byRequest, now); refusal != "" {
			return "", refusal
		}
	}
	switch _, refusal := c.Admit(r); {
	case refusal != "":
		return "", refusal
	case c.AcceptsEntries():
		return Entered, ""
	case c.countFreeSeats(c.Spec.FindPool(r.Groups)) == 0:
		return Waitlisted, ""
	}
	return Granted, ""
}

// Ineligibility says why a student is NotEligible. The values are public and stable.
type Ineligibility string

// The causes.
const (
	NotInGroup       Ineligibility = "NotInGroup"
	NotOnRoster      Ineligibility = "NotOnRoster"
	RosterUnreadable Ineligibility = "RosterUnreadable"
	NoWindow         Ineligibility = "NoWindow"
)

// FindIneligibility returns why a campaign, its Catalog or a catalog excludes the student, or "".
func (c *Campaign) FindIneligibility(student string, groups []string) Ineligibility {
	switch {
	case !c.Spec.admitsGroups(groups):
		return NotInGroup
	case c.Spec.Roster.isUnreadable():
		return RosterUnreadable
	case !c.Spec.Roster.admitsStudent(student):
		return NotOnRoster
	case c.Catalog != nil:
		return c.Catalog.FindIneligibility(student, groups)
	case c.Spec.Rules != nil && len(c.Spec.Rules.ListWindows(groups)) == 0:
		return NoWindow
	}
	return ""
}
