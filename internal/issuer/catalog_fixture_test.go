package issuer_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

var termKey = campaign.CatalogKey("default", "term")

const termPath = "/v1/catalogs/default/term"

// termFixture is one test's stores, its catalog term, and an issuer whose responses are validated against the OpenAPI document.
type termFixture struct {
	*testing.T
	*testenv.Stack
	issuer *testenv.Issuer
	send   sendFunc
	spec   campaign.Spec
	specs  map[string]campaign.Spec
	// groups holds the groups in each student's token.
	groups map[string][]string
}

func newTermFixture(t *testing.T, rules campaign.CatalogRules, members map[string]campaign.Spec) *termFixture {
	t.Helper()
	f := &termFixture{T: t, Stack: testenv.New(t), spec: campaign.Spec{Title: "Term", Rules: &rules}, specs: map[string]campaign.Spec{}, groups: map[string][]string{}}
	f.Configure(t, termKey, f.spec)
	for name, spec := range members {
		f.editMember(name, func(s *campaign.Spec) { *s = spec })
	}
	f.issuer = f.StartIssuer(t)
	f.send = newValidatingSender(t, f.issuer)
	return f
}

// newSection returns a section of 3 credits with a waitlist. It meets on Mondays for the hour, or never if that is 0.
func newSection(course string, capacity, hour int) campaign.Spec {
	spec := campaign.Spec{Capacity: capacity, WaitlistSize: 100, Section: campaign.Section{Course: course, Credits: 3000}}
	if hour != 0 {
		spec.Section.Meetings = []campaign.Meeting{{Days: 1 << time.Monday, Start: campaign.TimeOfDay(hour * 60), End: campaign.TimeOfDay(hour*60 + 60)}}
	}
	return spec
}

func newLab(course, parent string, capacity int) campaign.Spec {
	return campaign.Spec{Capacity: capacity, WaitlistSize: 100, Section: campaign.Section{Course: course, Component: "lab", Parent: parent}}
}

func limitCredits(credits float64) campaign.CatalogRules {
	return campaign.CatalogRules{Limits: []campaign.Limit{{MaxCredits: new(campaign.NewCredits(credits))}}}
}

func getMemberKey(name string) campaign.Key { return campaign.Key{Namespace: "default", Name: name} }

func (f *termFixture) editMember(name string, change func(*campaign.Spec)) {
	f.Helper()
	spec := f.specs[name]
	change(&spec)
	spec.Catalog = "term"
	f.specs[name] = spec
	f.Configure(f.T, getMemberKey(name), spec)
}

func (f *termFixture) editCatalog(change func(*campaign.Spec)) {
	f.Helper()
	f.spec.Rules = new(*f.spec.Rules)
	change(&f.spec)
	f.Configure(f.T, termKey, f.spec)
}

func (f *termFixture) signToken(student string) string {
	return testenv.SignToken(student, f.groups[student]...)
}

// encodeChange converts "+a -b wait dry" to the fields of a change's body.
func encodeChange(change string) string {
	body := map[string]any{"waitlist": strings.Contains(change, "wait"), "dryRun": strings.Contains(change, "dry")}
	for prefix, field := range map[string]string{"+": "add", "-": "drop"} {
		names := []string{}
		for word := range strings.FieldsSeq(change) {
			if name, found := strings.CutPrefix(word, prefix); found {
				names = append(names, name)
			}
		}
		body[field] = names
	}
	encoded, _ := json.Marshal(body)
	return string(encoded[1 : len(encoded)-1])
}

// requireChange sends a student's change. expected is a state, or a refusal's reason, campaign and conflictsWith.
func (f *termFixture) requireChange(student, change, expected string) {
	f.Helper()
	f.requireResponse(termPath+"/claims", f.signToken(student), "{"+encodeChange(change)+"}", expected)
}

// requireStaffChange is requireChange by staff, with further fields of the body.
func (f *termFixture) requireStaffChange(student, change, fields, expected string) {
	f.Helper()
	body := fmt.Sprintf(`{%s, %s"reason": "approved"}`, encodeChange(change), strings.TrimPrefix(fields+", ", ", "))
	f.requireResponse(termPath+"/students/"+student+"/claims", staffToken, body, expected)
}

func (f *termFixture) requireResponse(path, token, body, expected string) {
	f.Helper()
	status := map[string]int{"granted": 200, "waitlisted": 202, "OnHold": 403, "Locked": 403, "NotEligible": 403, "Removed": 403, "NotFound": 404}[strings.Fields(expected)[0]]
	if status == 0 {
		status = 409
	}
	response := decodeJSON[struct{ State, Reason, Campaign, ConflictsWith string }](f, f.send("PATCH", path, token, status, withBody(body)))
	require.Equal(f, expected, strings.TrimSpace(response.State+response.Reason+" "+response.Campaign+" "+response.ConflictsWith))
}

func (f *termFixture) readCatalog(student string) httpapi.Catalog {
	f.Helper()
	return decodeJSON[httpapi.Catalog](f, f.send("GET", termPath, f.signToken(student), 200))
}

// formatTimetable lists the granted campaigns by name, and the waits as name#position, with the reason for a skip.
func formatTimetable(claims []httpapi.NamedClaim) string {
	var words []string
	for _, claim := range claims {
		word := claim.Campaign
		if claim.State == campaign.Waitlisted {
			word += fmt.Sprint("#", claim.Position, claim.Reason)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func (f *termFixture) requireTimetables(expected map[string]string) {
	f.Helper()
	actual := map[string]string{}
	for student := range expected {
		actual[student] = formatTimetable(f.readCatalog(student).Claims)
	}
	require.Equal(f, expected, actual)
}

// waitForIssued waits, without a request to the catalog, until a member has issued that many seats.
func (f *termFixture) waitForIssued(name string, expected int) {
	f.Helper()
	testenv.WaitUntil(f, func(c *assert.CollectT) {
		assert.Equal(c, expected, f.QueryInt(f, `SELECT issued FROM firstcome.campaigns WHERE name = $1`, name))
	})
}

func (f *termFixture) readMember(name string) httpapi.Campaign {
	f.Helper()
	return decodeJSON[httpapi.Campaign](f, f.send("GET", load.CampaignPath(getMemberKey(name)), staffToken, 200))
}

func (f *termFixture) editStudent(student, fields string) {
	f.Helper()
	f.send("PUT", termPath+"/students/"+student, staffToken, 200, withBody(`{"reason": "approved", `+fields+`}`))
}
