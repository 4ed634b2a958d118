package issuer_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

func init() {
	decodeBody := func(body io.Reader, _ http.Header, _ *openapi3.SchemaRef, _ openapi3filter.EncodingFn) (any, error) {
		return decodeLines[any](body)
	}
	openapi3filter.RegisterBodyDecoder(httpapi.JSONLines, decodeBody)
	openapi3filter.RegisterBodyDecoder(httpapi.XLSX, openapi3filter.FileBodyDecoder)
	openapi3filter.RegisterBodyDecoder("application/x-ndjson", decodeBody)
}

func decodeLines[T any](body io.Reader) ([]T, error) {
	rows := []T{}
	for decoder := json.NewDecoder(body); ; {
		var row T
		if err := decoder.Decode(&row); errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
}

var (
	staffToken    = testenv.SignToken("registrar", "firstcome:staff:default")
	redeemerToken = testenv.SignToken("barista", "firstcome:redeem:default")
	claimsPath    = load.CampaignPath(lecture) + "/claims"
)

// fixture is one test's stores, its campaign lecture, and an issuer whose responses are validated against the OpenAPI document.
type fixture struct {
	*testing.T
	*testenv.Stack
	issuer *testenv.Issuer
	send   sendFunc
	spec   campaign.Spec
}

func newFixture(t *testing.T, spec campaign.Spec) *fixture {
	t.Helper()
	f := &fixture{T: t, Stack: testenv.New(t), spec: spec}
	if spec.Queued {
		f.URLs.Kafka = testenv.NewKafkaTopic(t)
	}
	f.Configure(t, lecture, spec)
	f.issuer = f.startIssuer()
	f.send = newValidatingSender(t, f.issuer)
	return f
}

// startIssuer waits, in Queued mode, until claims go through Kafka: at first they go direct or get a 503.
func (f *fixture) startIssuer() *testenv.Issuer {
	f.Helper()
	i := f.StartIssuer(f.T)
	if f.spec.Queued {
		probe, n := campaign.Key{Namespace: "probe", Name: "probe"}, 0
		f.Configure(f.T, probe, campaign.Spec{Capacity: 4000, Queued: true})
		testenv.WaitUntil(f, func(c *assert.CollectT) {
			n++
			assert.Equal(c, campaign.Pending, i.SendClaimRequest(http.MethodPut, probe, fmt.Sprint(i.URL, n)).Claim().State)
		})
		testenv.WaitUntil(f, func(c *assert.CollectT) {
			assert.Equal(c, campaign.Granted, i.SendClaimRequest(http.MethodGet, probe, fmt.Sprint(i.URL, n)).Claim().State)
		})
	}
	return i
}

func runInBothModes(t *testing.T, spec campaign.Spec, test func(*fixture)) {
	t.Helper()
	for mode, queued := range map[string]bool{"Direct": false, "Queued": true} {
		spec.Queued = queued
		t.Run(mode, func(t *testing.T) { test(newFixture(t, spec)) })
	}
}

// editSpec changes the spec, and has the issuer read it.
func (f *fixture) editSpec(change func(*campaign.Spec)) {
	f.Helper()
	change(&f.spec)
	f.Configure(f.T, lecture, f.spec)
	f.readCampaign()
}

func (f *fixture) readCampaign() httpapi.Campaign {
	f.Helper()
	return decodeJSON[httpapi.Campaign](f, f.send("GET", load.CampaignPath(lecture), staffToken, 200))
}

func decodeJSON[T any](t require.TestingT, body []byte) (value T) {
	require.NoError(t, json.Unmarshal(body, &value))
	return value
}

func decodeReason(t require.TestingT, body []byte) string {
	return decodeJSON[httpapi.Problem](t, body).Reason
}

// claimAndWait claims and returns the outcome, waiting for it if it is pending.
func (f *fixture) claimAndWait(i *testenv.Issuer, student string, groups ...string) string {
	f.Helper()
	response := i.Do(load.Request{Method: http.MethodPut, Path: load.ClaimPath(lecture), Token: testenv.SignToken(student, groups...)})
	if response.Reason() != "" {
		return string(response.Reason())
	}
	if response.Claim().State == campaign.Pending {
		testenv.WaitUntil(f, func(c *assert.CollectT) {
			response = i.SendClaimRequest(http.MethodGet, lecture, student)
			assert.Equal(c, http.StatusOK, response.Status)
			assert.NotEqual(c, campaign.Pending, response.Claim().State)
		})
	}
	return formatClaimStatus(response.Claim())
}

func (f *fixture) requireClaimOutcome(outcome, student string, groups ...string) {
	f.Helper()
	require.Equal(f, outcome, f.claimAndWait(f.issuer, student, groups...), student)
}

// formatClaimStatus returns a claim's state, followed by its waitlist position or reason if it has one.
func formatClaimStatus(c httpapi.Claim) string {
	if c.Position != 0 {
		return fmt.Sprint(c.State, " ", c.Position)
	}
	return strings.TrimSpace(fmt.Sprint(c.State, " ", c.Reason))
}

func (f *fixture) readClaim(student string) httpapi.Claim {
	f.Helper()
	return decodeJSON[httpapi.Claim](f, f.send("GET", load.ClaimPath(lecture), testenv.SignToken(student), 200))
}

func (f *fixture) requireClaimStatuses(expected map[string]string) {
	f.Helper()
	actual := map[string]string{}
	for student := range expected {
		actual[student] = formatClaimStatus(f.readClaim(student))
	}
	require.Equal(f, expected, actual)
}

func (f *fixture) cancelClaim(student string) {
	f.Helper()
	f.send("DELETE", load.ClaimPath(lecture), testenv.SignToken(student), 204)
}

// amendClaim enrolls with PUT, and removes with DELETE.
func (f *fixture) amendClaim(method, student string, status int) []byte {
	f.Helper()
	return f.send(method, claimsPath+"/"+url.PathEscape(student), staffToken, status, withBody(`{"reason": "학과장 승인"}`))
}

func withBody(body string) func(*http.Request) {
	return func(r *http.Request) {
		r.Body, r.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
	}
}

func withHeader(name, value string) func(*http.Request) {
	return func(r *http.Request) { r.Header.Set(name, value) }
}

// sendAndCountStatuses sends requests concurrently and counts the responses by status.
func (f *fixture) sendAndCountStatuses(requests []load.Request) map[int]int {
	return testenv.SendConcurrently(f.Context(), 64, requests, f.issuer).CountStatuses()
}

// countStoreRequests counts the requests that the issuer has taken to a ledger transaction or to Kafka.
func (f *fixture) countStoreRequests() int {
	return f.issuer.ReadMetric(f.T, "firstcome_ledger_requests_total") + f.issuer.ReadMetric(f.T, "firstcome_kafka_claims_total")
}
