package designs

import (
	"context"

	"github.com/firstcome/firstcome/internal/campaign"
)

// Ceiling has no store and refuses everyone. It shows what HTTP and the token check cost by themselves.
type Ceiling struct{}

// Decide implements httpapi.Decider.
func (Ceiling) Decide(context.Context, campaign.Key, campaign.Request) (campaign.Outcome, error) {
	return campaign.Outcome{Refusal: campaign.SoldOut}, nil
}
