package verify

import (
	"math"
	"slices"
	"time"

	"github.com/firstcome/firstcome/internal/campaign"
)

// listTimetableViolations returns the rules that the timetable after change breaks anew or worse, in the order of docs/catalogs.md.
func (m *catalogModel) listTimetableViolations(change *modelChange) (reasons []campaign.Reason) {
	limit := m.findLimit(change.student)
	var before, after []*modelMember
	claimsBefore, claimsAfter := 0, len(change.adds)
	for _, claim := range change.student.claims {
		if claim.state != campaign.Granted {
			continue
		}
		isKept := !slices.Contains(change.drops, claim)
		if limit.MaxClaims != nil && m.getPeriodIndex(limit.Period, claim.grantedAt) == m.getPeriodIndex(limit.Period, m.now) {
			if claimsBefore++; isKept {
				claimsAfter++
			}
		}
		if !claim.member.isRetired {
			if before = append(before, claim.member); isKept {
				after = append(after, claim.member)
			}
		}
	}
	after = append(after, change.adds...)
	hasPair := func(matches func(a, b *campaign.Section) bool) bool {
		return slices.ContainsFunc(change.adds, func(added *modelMember) bool {
			return slices.ContainsFunc(after, func(other *modelMember) bool {
				return other != added && matches(&added.spec.Section, &other.spec.Section)
			})
		})
	}
	addReason := func(reason campaign.Reason, isBroken bool) {
		if isBroken && !slices.Contains(change.override, reason) {
			reasons = append(reasons, reason)
		}
	}
	addReason(campaign.SameCourse, hasPair(func(a, b *campaign.Section) bool {
		return a.Course != "" && a.Course == b.Course && a.Component == b.Component
	}))
	addReason(campaign.TimeConflict, hasPair(m.hasTimeConflict))
	addReason(campaign.ComponentMissing, slices.ContainsFunc(m.listMissingParts(after), func(part missingPart) bool {
		return !slices.Contains(m.listMissingParts(before), part)
	}))
	addReason(campaign.CreditLimit, limit.MaxCredits != nil && sumCredits(after) > *limit.MaxCredits && sumCredits(after) > sumCredits(before))
	addReason(campaign.ClaimLimit, limit.MaxClaims != nil && claimsAfter > *limit.MaxClaims && claimsAfter > claimsBefore)
	return reasons
}

func sumCredits(members []*modelMember) (sum campaign.Credits) {
	for _, member := range members {
		sum += member.spec.Section.Credits
	}
	return sum
}

func matchesGroups(required, groups []string) bool {
	return len(required) == 0 || slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(required, group) })
}

func (m *catalogModel) findLimit(student *modelStudent) (limit campaign.Limit) {
	for _, entry := range m.spec.Rules.Limits {
		if matchesGroups(entry.Groups, student.groups) {
			limit = entry
			break
		}
	}
	if student.maxCredits != nil {
		limit.MaxCredits = student.maxCredits
	}
	return limit
}

// getPeriodIndex returns a number that is equal for two times if they are in one period.
func (m *catalogModel) getPeriodIndex(period campaign.Period, t time.Time) int {
	switch t = t.In(m.location); period {
	case campaign.Day:
		return t.Year()*1000 + t.YearDay()
	case campaign.Week:
		year, week := t.ISOWeek()
		return year*1000 + week
	case campaign.Month:
		return t.Year()*1000 + int(t.Month())
	default:
		return 0
	}
}

func (m *catalogModel) hasTimeConflict(a, b *campaign.Section) bool {
	for _, x := range a.Meetings {
		for _, y := range b.Meetings {
			if max(x.Start, y.Start) < min(x.End, y.End) && x.Days&y.Days != 0 && hasCommonDate(m.listDates(x), m.listDates(y), x.Days&y.Days) {
				return true
			}
		}
	}
	return false
}

func (m *catalogModel) listDates(meeting campaign.Meeting) []campaign.DateRange {
	switch {
	case len(meeting.Dates) > 0:
		return meeting.Dates
	case m.spec.Rules.ClassDates != nil:
		return []campaign.DateRange{*m.spec.Rules.ClassDates}
	}
	return []campaign.DateRange{{Until: math.MaxInt32}}
}

// hasCommonDate reports whether a and b share a date on one of days, which must not be empty.
func hasCommonDate(a, b []campaign.DateRange, days campaign.Weekdays) bool {
	for _, x := range a {
		for _, y := range b {
			for date := max(x.From, y.From); date <= min(x.Until, y.Until); date++ {
				if days&(1<<time.Unix(int64(date)*24*60*60, 0).UTC().Weekday()) != 0 {
					return true
				}
			}
		}
	}
	return false
}

// missingPart is the parent of child, or else a component of course.
type missingPart struct{ child, course, component string }

func (m *catalogModel) listMissingParts(held []*modelMember) (parts []missingPart) {
	for _, member := range held {
		section := &member.spec.Section
		if section.Parent != "" && !slices.Contains(held, m.members[section.Parent]) {
			parts = append(parts, missingPart{child: member.name})
		}
		for _, offered := range m.courses[section.Course] {
			component := offered.spec.Section.Component
			isHeld := component == section.Component || slices.ContainsFunc(held, func(other *modelMember) bool {
				return other.spec.Section.Course == section.Course && other.spec.Section.Component == component
			})
			if !isHeld && !offered.isRetired && !m.isCancelled(offered) {
				parts = append(parts, missingPart{course: section.Course, component: component})
			}
		}
	}
	return parts
}
