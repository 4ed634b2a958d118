package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

// Staff act on only a few students, because removals and redemptions exclude students and seats from later claims.
const (
	amendedStudentCount   = 12
	redeemingStudentCount = 2
)

// coupon is the latest code and redemption id that a response had for a student.
type coupon struct{ code, redemption string }

// runStaffClient enrolls, removes, redeems and undoes.
func (c *loadGenerator) runStaffClient(ctx context.Context, issuer *process, random *rand.Rand) {
	for ; ctx.Err() == nil; time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond) {
		request := campaign.Request{Action: campaign.ActionEnroll, Student: fmt.Sprint("s", random.IntN(redeemingStudentCount)), Staff: &campaign.StaffRequest{}}
		c.mu.Lock()
		known := c.coupons[request.Student]
		c.mu.Unlock()
		switch n := random.IntN(6); {
		case n < 2:
			request.Action, request.Student = []campaign.Action{campaign.ActionEnroll, campaign.ActionRemove}[n], fmt.Sprint("s", random.IntN(amendedStudentCount))
		case n < 4 && known.code != "":
			request.Action, request.Staff.Code = campaign.ActionRedeem, known.code
		case n == 4 && known.redemption != "":
			request.Action, request.Staff.Code, request.Staff.Key = campaign.ActionUndoRedemption, known.code, known.redemption
		}
		if op := c.sendAndRecord(issuer, request); op.Unknown {
			time.Sleep(200 * time.Millisecond)
		}
	}
}

// recordCoupon requires c.mu to be held.
func (c *loadGenerator) recordCoupon(student string, response load.Response) {
	var body httpapi.Coupon
	if err := json.Unmarshal([]byte(response.Body), &body); err != nil || body.Code == "" {
		return
	}
	if body.Redemption != "" || c.coupons[student].code != body.Code {
		c.coupons[student] = coupon{body.Code, body.Redemption}
	}
}

// Without keep-alive, net/http never sends a request twice.
var staffClient = &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

func (c *loadGenerator) sendAsStaff(issuer *process, request campaign.Request) load.Response {
	key := c.round.key
	path := load.CampaignPath(key) + "/claims/" + request.Student
	if request.Staff.Code != "" {
		path = fmt.Sprintf("/v1/coupons/%s/%s/redemption?id=%s", key.Namespace, request.Staff.Code, request.Staff.Key)
	}
	sent := testenv.Must(http.NewRequestWithContext(c.round.Context(), methods[request.Action], issuer.url+path, strings.NewReader(`{"reason": "asked"}`)))
	sent.Header.Set("Authorization", "Bearer "+testenv.SignToken("dean", httpapi.StaffGroup+key.Namespace))
	response, err := staffClient.Do(sent)
	if err != nil {
		return load.Response{Err: err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return load.Response{Err: err}
	}
	return load.Response{Status: response.StatusCode, Body: string(body)}
}
