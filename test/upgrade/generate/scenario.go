package main

import (
	_ "embed"
	"fmt"
	"net/http"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/firstcome/firstcome/test/upgrade"
)

//go:embed campaigns.yaml
var campaignSpecs []byte

type object = map[string]any

func (g *generator) createCampaigns() {
	g.runKubectl("create", "configmap", "rosters",
		"--from-literal=numbers.csv=student_id,year\n00270001,1\n20270002,2\n20270003,4\n",
		"--from-literal=addresses.csv=student_id\nAna@Example.edu\nben@example.edu\n"+upgrade.ZoeNFD+"@example.edu\n")
	var specs map[string]object
	check(yaml.Unmarshal(campaignSpecs, &specs))
	var items []object
	for name, spec := range specs {
		items = append(items, object{"apiVersion": "firstcome.dev/v1alpha1", "kind": "CouponCampaign", "metadata": object{"name": name}, "spec": spec})
	}
	g.runKubectl("create", "-f", writeList(g.workDirectory, items))
	g.runKubectl("wait", "--for=condition=Ready", "couponcampaigns", "--all")
}

// claimSeats sends PUT /claim for each of ids, with a token that has no other content.
func (g *generator) claimSeats(name string, expectedStatus int, ids ...string) {
	for _, id := range ids {
		g.claimSeat(name, expectedStatus, upgrade.Caller{ID: id})
	}
}

func (g *generator) claimSeat(name string, expectedStatus int, caller upgrade.Caller) upgrade.Claim {
	g.callers[name] = append(g.callers[name], caller)
	return decode[upgrade.Claim](g.send(expectedStatus, upgrade.NewClaimRequest(http.MethodPut, name, caller)).Response)
}

func (g *generator) enrollStudents(name string, expectedStatus int, ids ...string) {
	for _, id := range ids {
		g.callers[name] = append(g.callers[name], upgrade.Caller{ID: id})
		g.send(expectedStatus, upgrade.NewStaffRequest(http.MethodPut, name, id))
	}
}

// setTimeToNow patches a time into a spec, at the %q of specFormat.
func (g *generator) setTimeToNow(name, specFormat string) {
	spec := fmt.Sprintf(specFormat, time.Now().UTC().Format(time.RFC3339Nano))
	g.runKubectl("patch", "couponcampaign", name, "--type=merge", "-p", `{"spec":`+spec+`}`)
}

// storeSeats gives an address only to students who have one event, so that no e-mail is outdated by a later one.
func (g *generator) storeSeats() {
	g.claimSeat("seats", http.StatusCreated, upgrade.Caller{ID: "holder", Email: "holder@example.edu", Locale: "ko"})
	g.claimSeats("seats", http.StatusCreated, "cancelled", "reclaimed", "removed")
	for _, id := range []string{"cancelled", "reclaimed"} {
		g.send(http.StatusNoContent, upgrade.NewClaimRequest(http.MethodDelete, "seats", upgrade.Caller{ID: id}))
	}
	g.send(http.StatusCreated, upgrade.NewClaimRequest(http.MethodPut, "seats", upgrade.Caller{ID: "reclaimed"}))
	g.send(http.StatusNoContent, upgrade.NewStaffRequest(http.MethodDelete, "seats", "removed"))
	g.claimSeat("seats", http.StatusCreated, upgrade.Caller{ID: upgrade.JoseNFD, Email: "jose@example.edu"})
	for id, token := range map[string]string{"holder": "push-holder", upgrade.JoseNFD: "push-jose"} {
		g.send(http.StatusNoContent, upgrade.Request{
			Caller: upgrade.Caller{ID: id}, Method: http.MethodPut, Path: "/v1/devices/phone", Body: fmt.Sprintf(`{"token": %q}`, token),
		})
	}

	g.claimSeats("roster-numbers", http.StatusCreated, "00270001", "20270002")
	g.claimSeats("roster-numbers", http.StatusForbidden, "20279999")
	g.claimSeats("roster-addresses", http.StatusCreated, "Ana@Example.edu", upgrade.ZoeNFD+"@example.edu")

	g.claimSeats("duplicates", http.StatusCreated, upgrade.JoseNFD, upgrade.JoseNFC)
	g.enrollStudents("duplicates", http.StatusCreated, "20270001", "20270001 ")
	// Once ids are normalized, one student's read can return only one claim of a pair. The export has both.
	delete(g.callers, "duplicates")

	g.claimSeats("queued", http.StatusAccepted, "consumed")
	g.runKubectl("wait", "--for=jsonpath={.status.issued}=1", "couponcampaign/queued")
}

func (g *generator) storeWaiters() {
	junior, senior := []string{"students"}, []string{"students", "year-4"}
	g.claimSeat("pools", http.StatusCreated, upgrade.Caller{ID: "senior-1", Groups: senior})
	g.claimSeat("pools", http.StatusCreated, upgrade.Caller{ID: "junior-1", Groups: junior})
	g.claimSeat("pools", http.StatusCreated, upgrade.Caller{ID: "junior-2", Groups: junior})
	g.claimSeat("pools", http.StatusAccepted, upgrade.Caller{ID: "junior-3", Groups: junior})
	g.claimSeat("pools", http.StatusAccepted, upgrade.Caller{ID: "junior-4", Groups: junior, Email: "junior-4@example.edu"})
	g.claimSeat("pools", http.StatusAccepted, upgrade.Caller{ID: "senior-2", Groups: senior})
	g.claimSeat("pools", http.StatusAccepted, upgrade.Caller{ID: "junior-5", Groups: junior})
	g.send(http.StatusNoContent, upgrade.NewClaimRequest(http.MethodDelete, "pools", upgrade.Caller{ID: "junior-1"}))

	g.claimSeats("enrolled", http.StatusCreated, "holder")
	g.claimSeats("enrolled", http.StatusAccepted, "waiter-1", "waiter-2")
	g.enrollStudents("enrolled", http.StatusAccepted, "enrolled-1", "enrolled-2")

	g.claimSeats("no-pools", http.StatusCreated, "holder")
	g.claimSeats("no-pools", http.StatusAccepted, "junior")
	g.claimSeat("no-pools", http.StatusAccepted, upgrade.Caller{ID: "senior", Groups: []string{"year-4"}})

	g.claimSeats("closed", http.StatusCreated, "holder")
	g.claimSeats("closed", http.StatusAccepted, "waiter")
	g.setTimeToNow("closed", `{"closesAt":%q}`)
	g.runKubectl("wait", "--for=jsonpath={.status.phase}=Closed", "couponcampaign/closed")
}

func (g *generator) storeDraws() {
	for _, name := range []string{"draw-held", "draw-pending"} {
		g.claimSeats(name, http.StatusAccepted, "entrant-1", upgrade.JoseNFD, "entrant-2", upgrade.ZoeNFD, "entrant-3", upgrade.KimNFD, "entrant-4", "entrant-5")
	}
	g.setTimeToNow("draw-held", `{"draw":{"at":%q}}`)
	g.runKubectl("wait", "--for=jsonpath={.status.issued}=3", "couponcampaign/draw-held")
}

// storeCoupons returns the redemption whose Idempotency-Key a till may send again.
func (g *generator) storeCoupons() upgrade.Exchange {
	redeemCoupon := func(student, key string) upgrade.Exchange {
		code := g.claimSeat("coupons", http.StatusCreated, upgrade.Caller{ID: student}).Code
		return g.send(http.StatusCreated, upgrade.Request{
			Caller: upgrade.Till, Method: http.MethodPut, Path: upgrade.CouponPath(code) + "/redemption", IdempotencyKey: key,
		})
	}
	g.claimSeats("coupons", http.StatusCreated, "unredeemed")
	redeemCoupon("redeemed-without-key", "")
	undone := redeemCoupon("undone", "receipt-41")
	g.send(http.StatusNoContent, upgrade.Request{
		Caller: upgrade.Till, Method: http.MethodDelete, Path: fmt.Sprint(undone.Request.Path, "?id=", decode[object](undone.Response)["redemption"]),
	})

	code := g.claimSeat("expired", http.StatusCreated, upgrade.Caller{ID: "holder"}).Code
	g.setTimeToNow("expired", `{"coupon":{"validUntil":%q}}`)
	waitUntil("the coupon has expired", func() bool {
		coupon := g.send(http.StatusOK, upgrade.Request{Caller: upgrade.Till, Method: http.MethodGet, Path: upgrade.CouponPath(code)})
		return decode[object](coupon.Response)["status"] == "Expired"
	})
	return redeemCoupon("redeemed", "receipt-42")
}
