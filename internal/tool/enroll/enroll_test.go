package enroll_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/apiclient"
	"github.com/firstcome/firstcome/internal/tool/enroll"
)

func TestMain(m *testing.M) { testenv.Main(m.Run) }

// newTerm creates a catalog with a limit of 6 credits, and returns the configuration of a run of file.
func newTerm(t *testing.T, members map[string]campaign.Spec, file string) (*testenv.Stack, enroll.Config) {
	stack, key := testenv.New(t), campaign.CatalogKey("default", "term")
	stack.Configure(t, key, campaign.Spec{Rules: &campaign.CatalogRules{Limits: []campaign.Limit{
		{Groups: []string{"honors"}}, {MaxCredits: new(campaign.NewCredits(6))},
	}}})
	for name, spec := range members {
		spec.Catalog = "term"
		stack.Configure(t, campaign.Key{Namespace: "default", Name: name}, spec)
	}
	client := apiclient.Client{URL: stack.StartIssuer(t).URL, Token: testenv.SignToken("dean", httpapi.StaffGroup+"default")}
	return stack, enroll.Config{Client: client, Catalog: key, Reason: "required", Data: []byte(file)}
}

func newSection(course string, capacity int, credits float64) campaign.Spec {
	return campaign.Spec{Capacity: capacity, Section: campaign.Section{Course: course, Credits: campaign.NewCredits(credits)}}
}

// runEnrollment returns each row's reason, or else its outcome.
func runEnrollment(t *testing.T, config enroll.Config) (outcomes []string) {
	t.Helper()
	report, err := enroll.Run(t.Context(), config)
	require.NoError(t, err)
	for _, row := range report.Rows {
		outcomes = append(outcomes, cmp.Or(string(row.Reason), string(row.Outcome)))
	}
	return outcomes
}

const countClaims = `SELECT count(*) FROM firstcome.claims`

func TestADryRunPredictsTheRunAndASecondRunChangesNothing(t *testing.T) {
	lab := campaign.Spec{Capacity: 1, Section: campaign.Section{Course: "CS", Component: "lab"}}
	rows := [][2]string{
		{"a,lab,,", "enrolled"},
		{"b,cs,,", "SoldOut"},
		{"a,ma-1,,a@example.edu", "enrolled"},
		{"a,CS,,", "enrolled"},
		{"b,lab,,", "SoldOut"},
		{"a,art,,", "CreditLimit"},
		{"b,ma-1,,", "enrolled"},
		{"b,ma-2,,", "SameCourse"},
		{"b,ma-1,,", "enrolled"},
		{"..,cs,,", "ComponentMissing"},
		{"김/하나,art,,", "enrolled"},
		{"김/하나,music,year-1;honors,", "enrolled"},
		{"김/하나,ma-2,,", "enrolled"},
	}
	file, expected := "Student,Campaign,Groups,E-mail\n", []string{}
	for _, row := range rows {
		file, expected = file+row[0]+"\n", append(expected, row[1])
	}
	stack, config := newTerm(t, map[string]campaign.Spec{
		"cs": newSection("CS", 9, 3), "lab": lab, "ma-1": newSection("MA", 9, 3), "ma-2": newSection("MA", 9, 3), "art": newSection("ART", 9, 3), "music": newSection("MU", 9, 3),
	}, file)

	config.DryRun = true
	assert.Equal(t, expected, runEnrollment(t, config))
	assert.Zero(t, stack.QueryInt(t, countClaims)+stack.QueryInt(t, `SELECT count(*) FROM firstcome.catalog_students`))
	config.DryRun = false
	assert.Equal(t, expected, runEnrollment(t, config))
	assert.Equal(t, 1, stack.QueryInt(t, `SELECT count(*) FROM firstcome.catalog_students WHERE student = 'a' AND record->>'email' = 'a@example.edu'`))

	expected = strings.Fields(strings.ReplaceAll(strings.Join(expected, " "), "enrolled", "already-enrolled"))
	config.Locked = new(true)
	for _, config.DryRun = range []bool{true, false} {
		assert.Equal(t, expected, runEnrollment(t, config))
		assert.Equal(t, 7, stack.QueryInt(t, countClaims))
	}
	assert.Equal(t, 7, stack.QueryInt(t, countClaims+` WHERE details->>'locked' = 'true'`))

	config.Override, config.Data = []campaign.Reason{campaign.OverrideCapacity}, []byte("student,campaign\nb,cs\nb,lab\n")
	for _, config.DryRun = range []bool{true, false} {
		assert.Equal(t, []string{"enrolled", "enrolled"}, runEnrollment(t, config))
	}
}

func TestAllInvalidValuesAreReportedAndNothingChanges(t *testing.T) {
	stack, config := newTerm(t, map[string]campaign.Spec{"cs": newSection("CS", 9, 3)},
		"student,campaign,email,groups\na,cs,a@example.edu,x\n,cs,,\nb,nothing,Bob,\n2.03E+11,cs,,\na,cs,other@example.edu,y\n")
	report, err := enroll.Run(t.Context(), config)
	assert.Nil(t, report)
	for _, expected := range []string{
		`line 3, column student: "" is empty`, `line 4, column campaign: "nothing"`, `line 4, column email: "Bob"`,
		`line 5, column student: "2.03E+11"`, `line 6, column email: "other@example.edu" differs`, `line 6, column groups: "y" differs`,
	} {
		require.ErrorContains(t, err, expected)
	}
	for file, expected := range map[string]string{
		"": "needs a header", "student,section\na,cs\n": "needs a header", "student,campaign\n": "no rows", "student,campaign,campaign\na,cs,cs\n": "twice",
	} {
		config.Data = []byte(file)
		_, err = enroll.Run(t.Context(), config)
		require.ErrorContains(t, err, expected)
	}
	assert.Zero(t, stack.QueryInt(t, countClaims))
}

func TestEarlierRowsOfALargeFileGetTheSeats(t *testing.T) {
	const studentCount, sectionCount, capacity = 10_000, 125, 300
	members, file := map[string]campaign.Spec{}, []byte("student,campaign\n")
	for i := range sectionCount {
		members[fmt.Sprint("c", i)] = newSection(fmt.Sprint("C", i), capacity, 1)
	}
	var expected []string
	rowCounts := map[int]int{}
	for i := range 5 * studentCount {
		section := (i/5*7 + i%5*11) % sectionCount
		file, rowCounts[section] = fmt.Appendf(file, "s%d,c%d\n", i/5, section), rowCounts[section]+1
		expected = append(expected, map[bool]string{true: "enrolled", false: "SoldOut"}[rowCounts[section] <= capacity])
	}
	stack, config := newTerm(t, members, string(file))
	for i, outcome := range runEnrollment(t, config) {
		require.Equal(t, expected[i], outcome, "row %d", i)
	}
	assert.Equal(t, sectionCount*capacity, stack.QueryInt(t, countClaims))
}

func TestA503IsRetriedAndARejectedTokenStopsTheRun(t *testing.T) {
	_, config := newTerm(t, map[string]campaign.Spec{"cs": newSection("CS", 9, 3), "ma": newSection("MA", 9, 3)}, "student,campaign\na,cs\na,ma\n")
	proxy := httputil.NewSingleHostReverseProxy(testenv.Must(url.Parse(config.Client.URL)))
	var changeCount atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPatch {
			switch changeCount.Add(1) {
			case 1:
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			case 3:
				r.Header.Del("Authorization")
			}
		}
		proxy.ServeHTTP(w, r)
	}))
	defer server.Close()
	config.Client.URL = server.URL
	report, err := enroll.Run(t.Context(), config)
	require.ErrorContains(t, err, "safe to run again")
	assert.Contains(t, report.String(), "1 enrolled, 0 already enrolled, 0 refused, 1 not processed.")
	assert.Equal(t, []string{"already-enrolled", "enrolled"}, runEnrollment(t, config))
}
