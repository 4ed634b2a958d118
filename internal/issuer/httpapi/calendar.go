package httpapi

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/auth"
)

const (
	localTimeLayout = "20060102T150405"
	// timeZoneYears is how far from the first event a calendar describes its time zone.
	timeZoneYears = 3
)

// newCalendarResponse returns the meetings of the caller's granted sections as an iCalendar file.
func (c *catalogAPI) newCalendarResponse(_ auth.Identity, catalog *campaign.Campaign, outcome *campaign.CatalogOutcome) response {
	calendar, rules, now := ics.NewCalendarFor("firstcome"), catalog.Spec.Rules, c.service.Now()
	calendar.SetXWRCalName(cmp.Or(catalog.Spec.Title, catalog.Key.ObjectName()))
	timeZone, firstStart := calendar.AddTimezone(rules.Location().String()), now
	for _, claim := range outcome.Student.Claims {
		member := catalog.Members.FindID(claim.MemberID)
		if claim.State != campaign.Granted || member.Retired {
			continue
		}
		for i, meeting := range member.Spec.Section.Meetings {
			ranges := meeting.ListDates(rules)
			isEndless := ranges == nil
			if grantDate := campaign.DateOf(claim.GrantTime().In(rules.Location())); isEndless {
				ranges = []campaign.DateRange{{From: grantDate, Until: grantDate + 6}}
			}
			for j, dates := range ranges {
				date, found := dates.FindFirst(meeting.Days)
				if !found {
					continue
				}
				event := calendar.AddEvent(fmt.Sprintf("%x-%d-%d@firstcome", member.ID, i, j))
				event.SetDtStampTime(now)
				describeMeeting(event, member, meeting)
				start, zone := date.At(meeting.Start, rules.Location()), ics.WithTZID(rules.Location().String())
				event.SetProperty(ics.ComponentPropertyDtStart, start.Format(localTimeLayout), zone)
				event.SetProperty(ics.ComponentPropertyDtEnd, date.At(meeting.End, rules.Location()).Format(localTimeLayout), zone)
				rule := "FREQ=WEEKLY;BYDAY=" + formatDays(meeting.Days)
				if !isEndless {
					rule += ";UNTIL=" + (dates.Until+1).At(0, rules.Location()).Add(-time.Second).UTC().Format(localTimeLayout) + "Z"
				}
				if event.AddRrule(rule); start.Before(firstStart) {
					firstStart = start
				}
			}
		}
	}
	describeTimeZone(timeZone, firstStart.In(rules.Location()), now.AddDate(timeZoneYears, 0, 0))
	return response{outcome: "OK", stream: func(w http.ResponseWriter) {
		w.Header().Set("Content-Type", "text/calendar; charset=utf-8")
		w.Header().Set("Content-Disposition", `attachment; filename="`+catalog.Key.ObjectName()+`.ics"`)
		_ = calendar.SerializeTo(w, ics.WithNewLineWindows) // A disconnected client can retry.
	}}
}

func describeMeeting(event *ics.VEvent, member *campaign.Campaign, meeting campaign.Meeting) {
	event.SetSummary(cmp.Or(member.Spec.Title, member.Key.Name))
	if meeting.Location != "" {
		event.SetLocation(meeting.Location)
	}
	section := member.Spec.Section
	if description := strings.Join(strings.Fields(section.Course+" "+section.Component+" "+section.Instructor), " "); description != "" {
		event.SetDescription(description)
	}
}

func formatDays(days campaign.Weekdays) string {
	names := days.Names()
	for i, name := range names {
		names[i] = strings.ToUpper(name[:2])
	}
	return strings.Join(names, ",")
}

// describeTimeZone adds the offset in effect a day before from, and each change of it before until.
func describeTimeZone(timeZone *ics.VTimezone, from, until time.Time) {
	for t := from.AddDate(0, 0, -1); !t.IsZero() && t.Before(until); _, t = t.ZoneBounds() {
		_, previousOffset := t.Add(-time.Second).Zone()
		onset, observance := t.In(time.FixedZone("", previousOffset)), ics.ComponentBase{}
		observance.SetProperty(ics.ComponentPropertyDtStart, onset.Format(localTimeLayout))
		observance.SetProperty(ics.ComponentProperty(ics.PropertyTzoffsetfrom), onset.Format("-0700"))
		observance.SetProperty(ics.ComponentProperty(ics.PropertyTzoffsetto), t.Format("-0700"))
		if t.IsDST() {
			timeZone.Components = append(timeZone.Components, &ics.Daylight{ComponentBase: observance})
		} else {
			timeZone.Components = append(timeZone.Components, &ics.Standard{ComponentBase: observance})
		}
	}
}
