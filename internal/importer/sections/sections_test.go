package sections_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/importer/sections"
)

func parseText(text string, options sections.Options) (sections.Result, error) {
	options.Catalog = "term"
	return sections.Parse([]byte(text), options)
}

// formatMeetings returns the meetings of every campaign, or the error.
func formatMeetings(result sections.Result, err error) string {
	if err != nil {
		return err.Error()
	}
	var meetings []string
	for _, campaign := range result.Campaigns {
		if campaign.Spec.Section == nil {
			continue
		}
		for _, m := range campaign.Spec.Section.Meetings {
			text := fmt.Sprintf("%s %s-%s", m.Days, m.Start, m.End)
			for _, dates := range m.Dates {
				text += fmt.Sprintf(" %s..%s", dates.From, dates.Until)
			}
			meetings = append(meetings, strings.TrimSpace(text+" "+m.Location))
		}
	}
	return strings.Join(meetings, "; ")
}

func parseMeetings(cell string, options sections.Options) string {
	return formatMeetings(parseText("id,capacity,meetings\n1,5,\""+cell+"\"", options))
}

func TestMeetings(t *testing.T) {
	for expected, cells := range map[string][]string{
		"[Mon Wed] 09:00-10:15": {
			"월(09:00~10:15)/수(09:00~10:15)", "Mon/Wed 9:00-10:15", "MW 9:00-10:15am", "MoWe 9:00AM - 10:15AM", "M W 900-1015",
			"Monday and Wednesday 9 a.m. to 10:15 a.m.", "ＭＷ　９：００～１０：１５", "월요일, 수요일 오전 9시~10시 15분", "9:00–10:15 MW",
			"MW 9.00-10.15; F TBA", "M-W---- 09:00:00-10:15:00", "MW 9:00a-10:15a", "M 9:00-10:15\nW 9:00-10:15", "MW\n9:00-10:15",
		},
		"[Tue Thu] 14:00-15:50": {
			"TR 02:00 pm-03:50 pm", "TTh 1400-1550", "TuTh 2:00-3:50 PM", "TTH 2pm-3:50", "화목 오후 2:00~3:50", "Tues/Thurs 14h00-15h50", "T/TH 14:00-15:50",
		},
		"[Fri] 11:00-12:15":                    {"F 11:00-12:15pm", "Fri. 11:00-12:15"},
		"[Fri] 12:30-13:45":                    {"F 12:30-1:45", "F 12:30-1:45pm"},
		"[Sat Sun] 22:00-24:00":                {"SaSu 22:00-24:00", "S U 10pm-12am", "토~일 22:00-00:00"},
		"[Mon Tue Wed Thu Fri] 10:00-12:00":    {"M-F 10:00-noon", "MTWRF 10-12pm", "MTWTHF 1000-1200", "Mon to Fri 10:00-12:00"},
		"[Mon] 09:00-10:00; [Mon] 14:00-15:00": {"Mon 9:00-10:00, 14:00-15:00"},
		"":                                     {"TBA", "tbd", "ARR", "미정", "-", "", "TBA TBA", "M TBA", "Online"},
	} {
		for _, cell := range cells {
			assert.Equal(t, expected, parseMeetings(cell, sections.Options{}), cell)
		}
	}
}

func TestAmbiguousAndInvalidMeetings(t *testing.T) {
	for cell, expected := range map[string]string{
		"MW 1:00-2:15": "without am or pm", "MW 7:00-9:45": "without am or pm", "월 1-3": "class periods", "TH 9:00-10:00": "--day TH=Thu",
		"SU 9:00-10:00": "--day SU=Sun", "Sa/S 9:00-10:00": "--day S=Sat", "M-W 9:00-10:00": "two days or a range", "MTWTF 9:00-10:00": "T twice",
		"M 10:00-9:00": "does not end after", "M 23:00-01:00": "does not end after", "M 9:00-12:00am": "ends at midnight", "M 9:00-25:00": "not a list of meetings",
		"M 9:60-10:00": "not a list of meetings", "Xyz 9:00-10:00": "not a list of meetings", "Mon": "not a list of meetings", "9:00-10:00": "no weekday",
		"M 9:00-10:00 odd weeks": "not a list of meetings", "M 9:00-10:00, TBA 11:00-12:00": "not a list of meetings",
	} {
		assert.Contains(t, parseMeetings(cell, sections.Options{}), expected, cell)
	}
	assert.Equal(t, "[Tue Thu] 13:00-14:15", parseMeetings("TH 1:00-2:15", sections.Options{Clock: 12, DayAliases: []string{"TH=Tue/Thu"}}))
	assert.Equal(t, "[Mon] 01:00-02:15", parseMeetings("M 1:00-2:15", sections.Options{Clock: 24}))
	assert.Equal(t, "[Mon] 07:00-09:45; [Tue] 13:00-14:00", parseMeetings("M 7:00-9:45, T 13:00-14:00", sections.Options{}))
}

func TestSeparateTimeColumns(t *testing.T) {
	assert.Equal(t, "[Thu] 09:00-14:00; [Sun] 09:00-14:00", formatMeetings(parseText(
		"id,capacity,days,start,end\n1,5,R,0.375,0.583333\n2,5,U,900,2:00 PM\n3,5,M,TBA,TBA", sections.Options{})))
	assert.Equal(t, "[Mon Wed] 09:00-10:00 A; [Fri] 11:00-12:00 B", formatMeetings(parseText(
		"id,capacity,days,time,location\n1,5,\"MW\nF\",\"9:00-10:00\n11:00-12:00\",\"A\nB\"", sections.Options{})))
}

func TestDates(t *testing.T) {
	parseDates := func(options sections.Options, cells ...string) string {
		text := "id,capacity,meetings,dates\n"
		for index, cell := range cells {
			text += fmt.Sprintf("%d,5,M 9:00-10:00,%q\n", index, cell)
		}
		return strings.ReplaceAll(formatMeetings(parseText(text, options)), "[Mon] 09:00-10:00 ", "")
	}
	year := sections.Options{Year: 2027}
	for _, cell := range []string{
		"08/28-12/12", "28.08.-12.12.2027", "2027-08-28 - 2027-12-12", "2027.08.28(토)~2027.12.12(일)", "Aug 28 – Dec 12, 2027", "8/28/27-12/12/27",
		"28-AUG-27 to 12-DEC-27", "8월 28일~12월 12일", "20270828-20271212", "28 August 2027 - 12 December 2027", "Aug 28-Dec 12", "28 Aug-12 Dec", "46627-46733",
	} {
		assert.Equal(t, "2027-08-28..2027-12-12", parseDates(year, cell), cell)
	}
	assert.Equal(t, "2027-09-01..2028-01-20; 2028-01-05..2028-01-20", parseDates(year, "09/01-01/20", "01/05-01/20"))
	assert.Equal(t, "2027-03-01..2027-03-01 2027-03-15..2027-03-22", parseDates(year, "3/15-3/22, 3/1"))
	assert.Equal(t, "2027-04-03..2027-06-05", parseDates(sections.Options{Year: 2027, DateOrder: "dmy"}, "03/04-05/06"))
	assert.Equal(t, "2027-03-01..2027-03-14 2027-03-22..2027-03-28", parseDates(sections.Options{FirstWeek: time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)}, "1101"))
	assert.Contains(t, parseDates(year, "03/04-05/06"), "--date-order")
	assert.Contains(t, parseDates(year, "02/29-03/30"), "2027-02-29")
	assert.Contains(t, parseDates(year, "27.03.02-27.06.18"), "the year may be first or last")
	assert.Contains(t, parseDates(sections.Options{}, "08/28-12/12"), "--year")
}

func TestRowsBecomeManifests(t *testing.T) {
	result, err := parseText(`Spring
Subj,No,Section,C++ title,Credits,Cap,Meetings,Parent,Instructor,Note
CS,101,L1,Lab,,"1,000",,01,TBA
CS,101,01,Intro,1-4,30,W 9:00-10:15,,Kim
CS,101,01,,1.0E+00,30.0,W 9:00-10:15,,Lee
,,,,,,M 9:00-10:15
Total,,,,,1030
`, sections.Options{Columns: []string{"course=Subj+No", "title=C++ title", "capacity=cap"}})
	require.NoError(t, err)
	var output strings.Builder
	require.NoError(t, sections.WriteManifests(&output, result.Campaigns, ""))
	assert.Equal(t, `apiVersion: firstcome.dev/v1alpha1
kind: CouponCampaign
metadata:
  name: term.cs-101-01
spec:
  capacity: 30
  catalog: term
  section:
    course: CS 101
    credits: 1
    instructor: Kim; Lee
    meetings:
    - days:
      - Mon
      - Wed
      end: "10:15"
      start: "09:00"
  title: Intro
---
apiVersion: firstcome.dev/v1alpha1
kind: CouponCampaign
metadata:
  name: term.cs-101-l1
spec:
  capacity: 1000
  catalog: term
  section:
    component: linked
    course: CS 101
    parent: term.cs-101-01
  title: Lab
`, output.String())
	assert.Equal(t, []string{
		"Read 2 sections with 1030 seats from 4 rows; 1 without a meeting time.",
		"A range of credits counts as its lowest in 1 section (line 4).",
		`Gave the component "linked" to children that have none (line 3).`,
		"Skipped totals and notes (line 7).",
		`Unused columns: "Note".`,
	}, result.Summary)
}

func TestNamesAreValidAndDistinct(t *testing.T) {
	long := strings.Repeat("x", 300)
	result, err := parseText("id,capacity\n국어1,1\n수학1,1\n국어,1\n"+long+"a,1\n"+long+"b,1", sections.Options{})
	require.NoError(t, err)
	require.Len(t, result.Campaigns, 5)
	for _, campaign := range result.Campaigns {
		assert.Regexp(t, `^term\.[a-z0-9][-a-z0-9]{0,246}[a-z0-9]$`, campaign.Name)
	}
}

func TestAllErrorsAreReported(t *testing.T) {
	_, err := parseText("id,capacity,credits,parent,title\nA 1,5\na-1,5\nb,many,x\nc,5,3\nc,6,4\nd,,,z\ne,5,,e\n,5\nf,5,,,"+strings.Repeat("x", 201), sections.Options{})
	for _, expected := range []string{
		"10 errors", `line 3, column "id": "a-1" gives the name term.a-1, which collides with "A 1" on line 2`,
		`line 4, column "capacity": "many"`, `line 4, column "credits": "x"`, `line 6, column "capacity": "6" differs from "5" on line 5`,
		`line 6, column "credits"`, `line 7, column "capacity": "" is empty`, `line 7, column "parent": "z"`, "own ancestor", `line 9, column "id"`, "the limit is 200",
	} {
		require.ErrorContains(t, err, expected)
	}
	_, err = parseText("id,seats\n1,5", sections.Options{})
	require.ErrorContains(t, err, `--column capacity=HEADER. Line 1 has ["id" "seats"]`)
	_, err = parseText("id,capacity\n1,5", sections.Options{Columns: []string{"title=Name"}})
	require.ErrorContains(t, err, "--column title=Name")
}
