package httpapi

import (
	"context"
	"net/http"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/auth"
	"github.com/firstcome/firstcome/internal/store/ledger"
)

// Timeline shows how the seats that are held now were taken.
type Timeline struct {
	Points []ledger.TimelinePoint `json:"points"`
}

func (s *staffAPI) readTimeline(r *http.Request, _ auth.Identity, key campaign.Key) response {
	c, _, err := s.service.ReadCampaign(r.Context(), key)
	if err != nil {
		return unavailable
	} else if c == nil {
		return refusals[campaign.NotFound]
	}
	view := &Timeline{}
	err = runQuery(r.Context(), s.timelineLimit, func(ctx context.Context) (err error) {
		view.Points, err = s.ledger.ReadTimeline(ctx, c)
		return err
	})
	if err != nil {
		return handleQueryError(r, err)
	}
	return newJSONResponse(http.StatusOK, "OK", view)
}
