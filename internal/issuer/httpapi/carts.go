package httpapi

import (
	"errors"
	"net/http"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/auth"
)

// Cart is a student's cart. It is also the body that saves one, in which Prospects and Carts are ignored.
type Cart struct {
	Items []CartItem `json:"items"`
	// Carts has, for each campaign in this cart, the number of carts that name it.
	Carts map[string]int `json:"carts,omitempty"`
}

// CartItem has one prospect for each choice: what that choice alone would meet now.
type CartItem struct {
	campaign.CartItem
	Prospects []campaign.ItemResult `json:"prospects,omitempty"`
}

// Submission is the response to a submitted cart.
type Submission struct {
	Results []campaign.ItemResult `json:"results"`
}

func (c *catalogAPI) putCart(r *http.Request, caller auth.Identity, key campaign.Key) response {
	var body Cart
	request := newStudentRequest(r, caller, campaign.ActionPutCart)
	err := decodeBody(r, &body)
	if err == nil && body.Items == nil {
		err = errors.New(`the body has no items; to empty the cart, send {"items": []}`)
	}
	for _, item := range body.Items {
		request.Cart = append(request.Cart, item.CartItem)
	}
	if err == nil {
		err = campaign.ValidateCart(request.Cart)
	}
	if err != nil {
		return newBadRequest("the cart is not usable: " + err.Error())
	}
	return decideInCatalog(r, c.service, caller, key, request, newCartResponse)
}

func newCartResponse(_ auth.Identity, catalog *campaign.Campaign, outcome *campaign.CatalogOutcome) response {
	view := &Cart{Items: []CartItem{}, Carts: map[string]int{}}
	for i, item := range outcome.Student.Cart {
		view.Items = append(view.Items, CartItem{item, outcome.Prospects[i]})
		for _, choice := range item.Choices {
			for _, name := range choice {
				if member := catalog.Members.Find(name); member != nil {
					view.Carts[name] = member.CartCount
				}
			}
		}
	}
	return newJSONResponse(http.StatusOK, "OK", view)
}

func newSubmissionResponse(_ auth.Identity, _ *campaign.Campaign, outcome *campaign.CatalogOutcome) response {
	return newJSONResponse(http.StatusOK, "OK", &Submission{outcome.Results})
}
