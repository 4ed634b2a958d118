package issuer_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

// sendFunc sends a request that must get this status, and returns the response body.
type sendFunc func(method, path, token string, status int, options ...func(*http.Request)) []byte

// newValidatingSender returns a sendFunc that validates each response against the OpenAPI document that the issuer serves.
func newValidatingSender(t *testing.T, i *testenv.Issuer) sendFunc {
	t.Helper()
	description, err := openapi3.NewLoader().LoadFromData([]byte(i.Do(load.Request{Method: http.MethodGet, Path: "/openapi.yaml"}).Body))
	require.NoError(t, err)
	router, err := legacy.NewRouter(description)
	require.NoError(t, err)
	return func(method, path, token string, status int, options ...func(*http.Request)) []byte {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), method, i.URL+path, nil)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		for _, option := range options {
			option(request)
		}
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.Equal(t, status, response.StatusCode, "%s %s: %s", method, path, body)
		route, parameters, err := router.FindRoute(request)
		require.NoError(t, err)
		require.NoError(t, openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, PathParams: parameters, Route: route},
			Status:                 status, Header: response.Header, Body: io.NopCloser(bytes.NewReader(body)),
			Options: &openapi3filter.Options{IncludeResponseStatus: true},
		}))
		return body
	}
}

func TestResponsesMatchTheOpenAPIDocument(t *testing.T) {
	stack := testenv.New(t)
	open := campaign.Spec{Capacity: 1, Title: "인공지능 <특강>", Listed: true, OpensAt: time.Now().Add(-time.Hour).UTC()}
	stack.Configure(t, lecture, open)
	send := newValidatingSender(t, stack.StartIssuer(t))
	a, b, claim := testenv.SignToken("a"), testenv.SignToken("b"), load.ClaimPath(lecture)
	unknown := campaign.Key{Namespace: "default", Name: "unknown"}

	send("GET", claim, a, 404)
	send("PUT", claim, a, 201)
	send("PUT", claim, a, 200)
	send("PUT", claim, b, 409)
	send("GET", claim, a, 200)
	send("DELETE", claim, a, 204)
	send("GET", claim, a, 200)
	send("PUT", claim, b, 201)
	send("GET", load.CampaignPath(lecture), a, 200)
	send("GET", load.CampaignPath(unknown), a, 404)
	send("GET", "/v1/campaigns", a, 200)
	send("GET", "/v1/campaigns?after=%00", a, 400)
	for _, method := range []string{"PUT", "GET", "DELETE"} {
		send(method, claim, "junk", 401)
		send(method, load.ClaimPath(unknown), a, 404)
		send(method, "/v1/campaigns/default/a%00%ff/claim", a, 404)
	}
	send("DELETE", "/v1/devices/phone", a, 204)
	send("PUT", "/v1/devices/phone", a, 400)
	send("GET", load.CampaignPath(unknown)+"/events", a, 404)
	open.ClosesAt = time.Now().UTC()
	stack.Configure(t, lecture, open)
	send("DELETE", claim, b, 409)

	limited := stack.StartIssuer(t, func(c *issuer.Config) { c.RateLimit = 1 })
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.Equal(c, 429, limited.SendClaimRequest("GET", lecture, "a").Status) })
	assert.Equal(t, 200, limited.SendClaimRequest("GET", lecture, "b").Status)

	_, err := stack.SQL.Exec(t.Context(), `ALTER TABLE firstcome.campaigns RENAME TO away`)
	require.NoError(t, err)
	for _, path := range []string{claim, load.CampaignPath(lecture), "/v1/campaigns"} {
		send("GET", path, a, 503)
	}
	send("PUT", claim, a, 503)
}

func TestWrongRoutesAndMethodsGetProblemsToo(t *testing.T) {
	i := testenv.New(t).StartIssuer(t)
	wrongMethod := i.SendClaimRequest(http.MethodPost, lecture, "a")
	assert.Equal(t, http.StatusMethodNotAllowed, wrongMethod.Status)
	assert.Contains(t, wrongMethod.Body, "use GET, PUT, DELETE")
	assert.Equal(t, campaign.NotFound, i.Do(load.Request{Method: http.MethodGet, Path: "/v2"}).Reason())
}

func TestTheListHasEveryListedCampaignOnce(t *testing.T) {
	stack := testenv.New(t)
	var expected, actual []string
	for n := range 130 {
		key := campaign.Key{Namespace: "default", Name: fmt.Sprintf("course-%03d", n)}
		if stack.Configure(t, key, campaign.Spec{Capacity: 1, Listed: n%10 != 0}).Spec.Listed {
			expected = append(expected, key.Name)
		}
	}
	send := newValidatingSender(t, stack.StartIssuer(t))
	for after, hasMore := "", true; hasMore; hasMore = after != "" {
		var page httpapi.CampaignList
		require.NoError(t, json.Unmarshal(send("GET", "/v1/campaigns?after="+after, testenv.SignToken("a"), 200), &page))
		assert.LessOrEqual(t, len(page.Campaigns), 100)
		for _, c := range page.Campaigns {
			actual = append(actual, c.Name)
		}
		after = page.Next
	}
	assert.Equal(t, expected, actual)
}

func TestBadTokensGet401AndDoNotAffectOtherRequests(t *testing.T) {
	stack := testenv.New(t)
	stack.Configure(t, lecture, campaign.Spec{Capacity: 1000})
	sign := func(method jwt.SigningMethod, key any, audience string, lifetime time.Duration) string {
		token, err := jwt.NewWithClaims(method, jwt.MapClaims{"sub": "x", "aud": audience, "exp": time.Now().Add(lifetime).Unix()}).SignedString(key)
		require.NoError(t, err)
		return token
	}
	secret := []byte(testenv.Auth.Secret)
	bad := map[string]string{
		"send a token":          "",
		"has expired":           sign(jwt.SigningMethodHS256, secret, "firstcome", -time.Second),
		"the aud":               sign(jwt.SigningMethodHS256, secret, "library", time.Hour),
		"algorithm is not":      sign(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, "firstcome", time.Hour),
		"a control character":   testenv.SignToken("a\x00b"),
		"longer than 256 bytes": testenv.SignToken(strings.Repeat("x", 10_000)),
	}
	var requests []load.Request
	var details []string
	for range 20 {
		for detail, token := range bad {
			details = append(details, detail)
			requests = append(requests,
				load.Request{Method: http.MethodPut, Path: load.ClaimPath(lecture), Token: token},
				load.Request{Method: http.MethodPut, Path: load.ClaimPath(lecture), Token: testenv.SignToken(fmt.Sprint(`학생 "{,}'\`, len(details)))})
		}
	}
	responses := testenv.SendConcurrently(t.Context(), 32, requests, stack.StartIssuer(t)).Responses
	for n, detail := range details {
		assert.Equal(t, http.StatusUnauthorized, responses[2*n].Status)
		assert.Contains(t, responses[2*n].Body, detail)
		assert.Equal(t, http.StatusCreated, responses[2*n+1].Status)
	}
}
