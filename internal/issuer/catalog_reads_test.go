package issuer_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

func TestSearchAndListsPageThroughEveryCampaignOnce(t *testing.T) {
	members := map[string]campaign.Spec{"ai": {Capacity: 1, Title: "인공지능 Ｉ", Section: campaign.Section{Course: "CS470", Instructor: "Staff"}}}
	for i := range 120 {
		members[fmt.Sprintf("s%03d", i)] = newSection("", 1, 0)
	}
	f := newTermFixture(t, campaign.CatalogRules{}, members)
	f.Configure(t, lecture, campaign.Spec{Capacity: 1})
	token := f.signToken("s")
	listNames := func(path, token string) (names []string) {
		for after, hasMore := "", true; hasMore; hasMore = after != "" {
			page := decodeJSON[struct {
				Campaigns, Catalogs, Claims []struct{ Name, Campaign string }
				Next                        string
			}](t, f.send("GET", path+"after="+after, token, 200))
			for _, item := range append(append(page.Campaigns, page.Catalogs...), page.Claims...) {
				names = append(names, item.Name+item.Campaign)
			}
			after = page.Next
		}
		return names
	}
	assert.Len(t, listNames(termPath+"/campaigns?", token), 121)
	assert.Equal(t, []string{"ai"}, listNames(termPath+"/campaigns?q="+url.QueryEscape("지능 cs4 i staff")+"&", token))
	assert.Empty(t, listNames(termPath+"/campaigns?q=%25&", token))
	assert.Empty(t, listNames("/v1/campaigns?", token))
	assert.Empty(t, listNames("/v1/catalogs?", token))
	assert.Len(t, listNames("/v1/campaigns?", staffToken), 122)
	assert.Equal(t, []string{"term"}, listNames("/v1/catalogs?", staffToken))

	for name := range members {
		f.requireChange("s", "+"+name, "granted")
	}
	f.requireChange("s", "-ai", "granted")
	f.send("PUT", load.ClaimPath(lecture), token, 201)
	claimed := listNames("/v1/claims?", token)
	require.Len(t, claimed, 121)
	assert.Equal(t, []string{lecture.Name, "s000"}, claimed[:2])
	assert.Empty(t, listNames("/v1/claims?", f.signToken("other")))
}

func TestStaffHaveNoRateLimitInTheirNamespace(t *testing.T) {
	f := newTermFixture(t, campaign.CatalogRules{}, nil)
	limited := f.StartIssuer(t, func(c *issuer.Config) { c.RateLimit = 1 })
	for range 30 {
		require.Equal(t, 200, limited.Do(load.Request{Method: "GET", Path: termPath, Token: staffToken}).Status)
	}
	testenv.WaitUntil(t, func(c *assert.CollectT) {
		assert.Equal(c, 429, limited.Do(load.Request{Method: "GET", Path: "/v1/catalogs/other/term", Token: staffToken}).Status)
	})
}

func TestTheCalendarRepeatsEachMeetingInTheCatalogsTimeZone(t *testing.T) {
	section := newSection("A", 1, 9)
	section.Title = "Logic; sets, \\ maps"
	dates := decodeJSON[campaign.DateRange](t, []byte(`{"from": "2027-03-02", "until": "2027-06-18"}`))
	f := newTermFixture(t, campaign.CatalogRules{TimeZone: "America/New_York", ClassDates: &dates}, map[string]campaign.Spec{"a": section, "b": newSection("B", 0, 10)})
	f.requireChange("s", "+a", "granted")
	f.requireChange("s", "+b wait", "waitlisted")
	calendar := f.issuer.Do(load.Request{Method: "GET", Path: termPath + "/timetable.ics", Token: f.signToken("s")}).Body
	for _, expected := range []string{
		"DTSTART;TZID=America/New_York:20270308T090000\r\n", "RRULE:FREQ=WEEKLY;BYDAY=MO;UNTIL=20270619T035959Z\r\n", `SUMMARY:Logic\; sets\, \\ maps`,
		"BEGIN:DAYLIGHT\r\nDTSTART:20270314T020000\r\nTZOFFSETFROM:-0500\r\nTZOFFSETTO:-0400\r\n",
	} {
		assert.Contains(t, calendar, expected)
	}
	assert.NotContains(t, calendar, "SUMMARY:b")
}

func TestStreamsFollowATimetableAndAMember(t *testing.T) {
	f := newTermFixture(t, campaign.CatalogRules{}, map[string]campaign.Spec{"a": newSection("A", 1, 0)})
	f.requireChange("holder", "+a", "granted")
	f.requireChange("first", "+a wait", "waitlisted")
	other := f.StartIssuer(t)
	catalogStream := testenv.OpenEventStream(t, other.URL+termPath+"/events", f.signToken("s"))
	memberStream := testenv.OpenEventStream(t, other.URL+load.CampaignPath(getMemberKey("a"))+"/events", f.signToken("s"))
	waitForStreams := func(timetable, claimStatus string) {
		t.Helper()
		testenv.WaitUntil(t, func(c *assert.CollectT) {
			assert.Equal(c, timetable, formatTimetable(decodeJSON[httpapi.Catalog](c, catalogStream.Latest("catalog")).Claims))
			assert.Equal(c, claimStatus, formatClaimStatus(decodeJSON[httpapi.Claim](c, memberStream.Latest("claim"))))
		})
	}
	f.requireChange("s", "+a wait", "waitlisted")
	waitForStreams("a#2", "waitlisted 2")
	f.requireChange("first", "-a", "granted")
	waitForStreams("a#1", "waitlisted 1")
	f.requireChange("holder", "-a", "granted")
	waitForStreams("a", "granted")
	f.editCatalog(func(s *campaign.Spec) { s.Paused = true })
	testenv.WaitUntil(t, func(c *assert.CollectT) {
		assert.Equal(c, campaign.Paused, decodeJSON[httpapi.Catalog](c, catalogStream.Latest("catalog")).Refusal)
		assert.Equal(c, campaign.PhasePaused, decodeJSON[httpapi.Campaign](c, memberStream.Latest("campaign")).Phase)
	})
}

func TestTheListsForPagesFollowEditsAndClaims(t *testing.T) {
	f := newTermFixture(t, campaign.CatalogRules{}, map[string]campaign.Spec{"a": newSection("A", 2, 9), "b": newSection("B", 1, 9), "c": newSection("C", 1, 10)})
	token := f.signToken("s")
	version := decodeJSON[httpapi.SectionList](t, f.send("GET", termPath+"/sections", token, 200)).Version
	withTag := withHeader("If-None-Match", `W/"`+version+`"`)
	f.requireChange("s", "+a", "granted")
	f.send("GET", termPath+"/sections", token, 304, withTag)
	f.editMember("c", func(s *campaign.Spec) { s.Cancellation = &campaign.Cancellation{} })
	sections := decodeJSON[httpapi.SectionList](t, f.send("GET", termPath+"/sections", token, 200, withTag))
	seats := decodeJSON[httpapi.SeatList](t, f.send("GET", termPath+"/seats", token, 200))
	assert.Equal(t, sections.Version, seats.Version)
	assert.Equal(t, []int{1, 1, -1}, seats.Remaining)
	assert.Equal(t, map[string][]string{"a": {"b"}}, decodeJSON[httpapi.OverlapList](t, f.send("GET", termPath+"/overlaps", token, 200)).Overlaps)
	assert.Len(t, decodeJSON[httpapi.Timeline](t, f.send("GET", termPath+"/timeline", staffToken, 200)).Points, 1)
	f.send("GET", termPath+"/timeline", token, 403)
	assert.Equal(t, 1, f.readMember("a").Counts.Issued)
	assert.Nil(t, decodeJSON[httpapi.Campaign](t, f.send("GET", load.CampaignPath(getMemberKey("a")), token, 200)).Counts)
}
