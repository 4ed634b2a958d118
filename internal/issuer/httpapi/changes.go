package httpapi

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/auth"
)

// ChangeRequest is the body of a student's change.
type ChangeRequest struct {
	Add      []string `json:"add,omitempty"`
	Drop     []Drop   `json:"drop,omitempty"`
	Waitlist bool     `json:"waitlist,omitempty"`
	DryRun   bool     `json:"dryRun,omitempty"`
}

// Drop is a campaign's name, or an object that also has the ticket of the claim to end.
type Drop campaign.Drop

// UnmarshalJSONFrom reads either form.
func (d *Drop) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() == '"' {
		return json.UnmarshalDecode(decoder, &d.Campaign)
	}
	return json.UnmarshalDecode(decoder, (*campaign.Drop)(d))
}

func (body *ChangeRequest) toChange() *campaign.Change {
	change := &campaign.Change{Add: body.Add, Waitlist: body.Waitlist, DryRun: body.DryRun}
	for _, drop := range body.Drop {
		change.Drop = append(change.Drop, campaign.Drop(drop))
	}
	return change
}

// ChangeResult is the response to a change that passes. After a dry run the timetable is the unchanged one.
type ChangeResult struct {
	State campaign.ClaimState `json:"state"`
	Timetable
}

// ServeChanges adds the route for the caller's changes in a catalog.
func (a *API) ServeChanges(decider CatalogDecider) {
	a.addRoute("PATCH "+catalogPath+"/claims", "change", withCatalogKey(func(r *http.Request, caller auth.Identity, key campaign.Key) response {
		var body ChangeRequest
		request := newStudentRequest(r, caller, campaign.ActionChange)
		err := decodeBody(r, &body)
		if request.Change = body.toChange(); err == nil {
			err = request.Change.Validate()
		}
		if err != nil {
			return newBadRequest("the change is not usable: " + err.Error())
		}
		return decideInCatalog(r, decider, caller, key, request, newChangeResponse)
	}))
}

func newChangeResponse(_ auth.Identity, catalog *campaign.Campaign, outcome *campaign.CatalogOutcome) response {
	view := &ChangeResult{outcome.State, newTimetable(catalog, &outcome.Student)}
	// The client has the sections from the catalog, and encoding them is a large part of a change's cost.
	for i := range view.Claims {
		view.Claims[i].Section = campaign.Section{}
	}
	if outcome.State == campaign.Waitlisted {
		return newJSONResponse(http.StatusAccepted, "Waitlisted", view)
	}
	return newJSONResponse(http.StatusOK, "Applied", view)
}

// decodeBody rejects an unknown field, since a misspelled dryRun would apply the change.
func decodeBody(r *http.Request, body any) error {
	err := json.UnmarshalRead(r.Body, body, json.RejectUnknownMembers(true))
	semantic, isSemantic := errors.AsType[*json.SemanticError](err)
	switch {
	case err == nil:
		return nil
	case isSemantic && errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("the body has the unknown field %.40q", semantic.JSONPointer.LastToken())
	case isSemantic && semantic.JSONPointer != "":
		return fmt.Errorf("the value at %.60s has the wrong type or range; /openapi.yaml describes the body", semantic.JSONPointer)
	default:
		return errors.New("the body must be one JSON object in UTF-8, with each field once")
	}
}
