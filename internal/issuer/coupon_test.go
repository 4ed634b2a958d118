package issuer_test

import (
	"net/http"
	"net/url"
	"slices"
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

func formatCouponPath(code string) string { return "/v1/coupons/default/" + url.PathEscape(code) }

// newCouponFixture returns a fixture in which student a holds a coupon, and its path.
func newCouponFixture(t *testing.T) (*fixture, string) {
	t.Helper()
	f := newFixture(t, campaign.Spec{Capacity: 5, Coupon: campaign.Coupon{Prefix: "OIL"}})
	f.requireClaimOutcome("granted", "a")
	return f, formatCouponPath(f.readClaim("a").Code)
}

func (f *fixture) checkCoupon(path string) httpapi.Coupon {
	f.Helper()
	return decodeJSON[httpapi.Coupon](f, f.send("GET", path, redeemerToken, 200))
}

func TestOfTwentyParallelRedemptionsOneSucceedsAndTheOthersGetItsTime(t *testing.T) {
	f, path := newCouponFixture(t)
	requests := slices.Repeat([]load.Request{{Method: http.MethodPut, Path: path + "/redemption", Token: redeemerToken}}, 20)
	responses := testenv.SendConcurrently(t.Context(), 20, requests, f.issuer, f.startIssuer()).Responses
	at, statuses := f.readClaim("a").RedeemedAt, map[int]int{}
	require.NotZero(t, at)
	for _, response := range responses {
		statuses[response.Status]++
		assert.Contains(t, response.Body, `"redeemedAt":"`+at.UTC().Format(time.RFC3339Nano))
	}
	assert.Equal(t, map[int]int{201: 1, 409: 19}, statuses)
	assert.Equal(t, "Redeemed", decodeReason(t, f.send("DELETE", load.ClaimPath(lecture), testenv.SignToken("a"), 409)))
	assert.Equal(t, "Redeemed", decodeReason(t, f.amendClaim("DELETE", "a", 409)))
}

func TestARetryGetsItsFirstResponseAndAnUndoOnlyTheRedemptionItNames(t *testing.T) {
	f, path := newCouponFixture(t)
	redeem := func(key string, status int) []byte {
		return f.send("PUT", path+"/redemption", redeemerToken, status, withHeader("Idempotency-Key", key))
	}
	first := redeem("till-1", 201)
	assert.JSONEq(t, string(first), string(redeem("till-1", 201)))
	redeem("till-2", 409)
	assert.Equal(t, "Redeemed", decodeReason(t, f.send("PUT", path+"/redemption", staffToken, 409, withHeader("Idempotency-Key", "till-1"))), "another caller's key")
	redeem(strings.Repeat("k", 129), 400)

	undo := path + "/redemption?id=" + decodeJSON[httpapi.Coupon](t, first).Redemption
	f.send("DELETE", path+"/redemption", redeemerToken, 400)
	f.send("DELETE", path+"/redemption?id=%00", redeemerToken, 400)
	assert.Equal(t, "NoRedemption", decodeReason(t, f.send("DELETE", path+"/redemption?id=other", redeemerToken, 404)))
	f.send("DELETE", undo, redeemerToken, 204)
	assert.Equal(t, "Undone", decodeReason(t, redeem("till-1", 409)))
	assert.EqualValues(t, "Valid", f.checkCoupon(path).Status, "a late retry redeems nothing")

	second := decodeJSON[httpapi.Coupon](t, redeem("till-2", 201))
	f.send("DELETE", undo, redeemerToken, 204)
	assert.Equal(t, second, f.checkCoupon(path))
}

func TestACouponIsRedeemedAndUndoneOnlyInsideItsWindow(t *testing.T) {
	f, path := newCouponFixture(t)
	setValidity := func(from, until time.Duration) {
		f.editSpec(func(spec *campaign.Spec) {
			spec.Coupon.ValidFrom, spec.Coupon.ValidUntil = time.Now().Add(from).UTC(), time.Now().Add(until).UTC()
		})
	}
	for reason, from := range map[string]time.Duration{"NotYetValid": time.Hour, "Expired": -2 * time.Hour} {
		setValidity(from, from+time.Hour)
		assert.EqualValues(t, reason, f.checkCoupon(path).Status)
		assert.Equal(t, reason, decodeReason(t, f.send("PUT", path+"/redemption", redeemerToken, 409)))
	}
	setValidity(-time.Hour, time.Hour)
	redeemed := decodeJSON[httpapi.Coupon](t, f.send("PUT", path+"/redemption", staffToken, 201))
	setValidity(-2*time.Hour, -time.Hour)
	assert.Equal(t, "Expired", decodeReason(t, f.send("DELETE", path+"/redemption?id="+redeemed.Redemption, staffToken, 409)))
}

func TestACodeIsFoundHoweverItIsTypedWhileItsSeatIsHeld(t *testing.T) {
	f, path := newCouponFixture(t)
	code := f.readClaim("a").Code
	misread := strings.NewReplacer("0", "O", "1", "l").Replace(code[3:])
	for _, typed := range []string{strings.ToLower(code), " oil-" + code[3:7] + " " + code[7:11] + "–" + code[11:], "OIL" + misread} {
		assert.Equal(t, httpapi.Coupon{Code: code, Campaign: "lecture", Student: "a", Status: "Valid"}, f.checkCoupon(formatCouponPath(typed)))
	}
	for _, wrong := range []string{code[3:], code[:14], "OIL000000000000", "쿠폰", "\x00\xff", strings.Repeat("A", 2000)} {
		assert.Equal(t, "NoCoupon", decodeReason(t, f.send("GET", formatCouponPath(wrong), redeemerToken, 404)))
	}
	f.send("GET", "/v1/coupons/law/"+code, testenv.SignToken("x", "firstcome:redeem:law"), 404)
	f.cancelClaim("a")
	f.requireClaimOutcome("granted", "a")
	f.send("GET", path, redeemerToken, 404)
	f.send("PUT", path+"/redemption", redeemerToken, 404)
}

func TestIssuingStopsWhenTheCouponsExpireAndStudentsSeeTheDates(t *testing.T) {
	validity := campaign.Validity{ValidFrom: time.Now().UTC().Truncate(time.Second), ValidUntil: time.Now().Add(time.Hour).UTC().Truncate(time.Second)}
	runInBothModes(t, campaign.Spec{Capacity: 2, Coupon: campaign.Coupon{Validity: validity}}, func(f *fixture) {
		f.requireClaimOutcome("granted", "a")
		assert.Equal(f, validity, f.readClaim("a").Validity)
		assert.Equal(f, validity, f.readCampaign().Validity)
		assert.Equal(f, validity, f.checkCoupon(formatCouponPath(f.readClaim("a").Code)).Validity)

		f.editSpec(func(spec *campaign.Spec) { spec.Coupon.ValidUntil = time.Now().UTC() })

		f.requireClaimOutcome("Closed", "b")
		assert.Equal(f, "Expired", decodeReason(f, f.amendClaim("PUT", "b", 409)))
	})
}
