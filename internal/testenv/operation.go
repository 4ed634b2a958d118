package testenv

import (
	"net/http"
	"time"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/tool/load"
	"github.com/firstcome/firstcome/internal/tool/verify"
)

// NewOperation returns the history record of a request that was sent at start and has just completed.
func NewOperation(request campaign.Request, start time.Time, response load.Response) verify.Operation {
	op := verify.Operation{Request: request, Start: start, End: time.Now()}
	if response.Status == 0 || response.Status == http.StatusServiceUnavailable {
		op.Unknown = true
		return op
	}
	claim := response.Claim()
	op.Outcome = campaign.Outcome{
		Refusal: response.Reason(), IsNew: response.Status == http.StatusCreated,
		Claim: campaign.Claim{State: claim.State, Number: claim.Number, Code: claim.Code, WaitlistPosition: claim.Position},
	}
	if !claim.RedeemedAt.IsZero() {
		op.Outcome.Claim.Redemptions = []campaign.Redemption{{At: claim.RedeemedAt}}
	}
	return op
}
