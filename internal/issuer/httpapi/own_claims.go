package httpapi

import (
	"context"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/auth"
	"github.com/firstcome/firstcome/internal/store/ledger"
)

// ClaimList is one page of the caller's live claims.
type ClaimList struct {
	Claims []NamedClaim `json:"claims"`
	Next   string       `json:"next,omitempty"`
}

// listClaims finds the campaigns without a lock, and then reads each claim through the pipeline, which shows only durable ones.
func (c *catalogAPI) listClaims(r *http.Request, caller auth.Identity) response {
	after, isValid := parseCursor(r)
	if !isValid {
		return badCursor
	}
	var keys []campaign.Key
	err := runQuery(r.Context(), c.queryLimit, func(ctx context.Context) (err error) {
		keys, err = c.ledger.ListClaimedCampaigns(ctx, caller.Student, after, ledger.PageSize+1)
		return err
	})
	if err != nil {
		return handleQueryError(r, err)
	}
	view := &ClaimList{}
	if len(keys) > ledger.PageSize {
		keys, view.Next = keys[:ledger.PageSize], formatCursor(keys[ledger.PageSize-1])
	}
	view.Claims = make([]NamedClaim, len(keys))
	var reads errgroup.Group
	for i, key := range keys {
		reads.Go(func() error {
			outcome, claimed, err := c.service.ReadClaim(r.Context(), key, caller.Student)
			if err == nil && claimed != nil && outcome.Claim.IsLive() {
				view.Claims[i] = newNamedClaim(claimed, outcome.Claim)
			}
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return unavailable
	}
	view.Claims = slices.DeleteFunc(view.Claims, func(claim NamedClaim) bool { return claim.Claim == nil })
	return newJSONResponse(http.StatusOK, "OK", view)
}
