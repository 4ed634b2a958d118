package httpapi

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/auth"
	"github.com/firstcome/firstcome/internal/store/ledger"
)

// ConflictList holds each rule that a student's claims break now.
type ConflictList struct {
	Conflicts []Conflict `json:"conflicts"`
}

// Conflict is one violation of one student.
type Conflict struct {
	Student string `json:"student"`
	campaign.Violation
}

func (s *staffAPI) listConflicts(r *http.Request, _ auth.Identity, key campaign.Key) response {
	return s.streamSnapshot(r, key, func(w http.ResponseWriter, tx *ledger.ReadTransaction) error {
		view := &ConflictList{[]Conflict{}}
		err := tx.ScanStudents(r.Context(), func(record *campaign.StudentRecord, claims []campaign.MemberClaim) error {
			for _, violation := range tx.Campaign.ListViolations(record, claims, tx.Now) {
				view.Conflicts = append(view.Conflicts, Conflict{record.Student, violation})
			}
			return nil
		})
		if err == nil {
			newJSONResponse(http.StatusOK, "OK", view).write(w)
		}
		return err
	})
}

// DemandList has every campaign of a catalog, those with the most unmet demand first.
type DemandList struct {
	Totals    *Counts  `json:"totals"`
	Campaigns []Demand `json:"campaigns"`
}

// Demand compares the students who ask for a campaign with its seats.
type Demand struct {
	Name       string `json:"name"`
	Title      string `json:"title"`
	Capacity   int    `json:"capacity"`
	Issued     int    `json:"issued"`
	Extra      int    `json:"extra"`
	Carts      int    `json:"carts"`
	Waitlisted int    `json:"waitlisted"`
}

// countUnmet is negative for a campaign with seats to spare.
func (d *Demand) countUnmet() int { return max(d.Carts, d.Issued+d.Waitlisted) - d.Capacity }

func (s *staffAPI) listDemand(r *http.Request, staff auth.Identity, key campaign.Key) response {
	limit, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("limit"), strconv.Itoa(campaign.MaxMembers)))
	if err != nil || limit < 0 {
		return newBadRequest("limit must be a number of campaigns")
	}
	catalog, _, err := s.service.ReadCampaign(r.Context(), key)
	if err != nil {
		return unavailable
	} else if catalog == nil {
		return noCatalog
	}
	view := &DemandList{sumCounts(staff, key.Namespace, catalog.Members.List()...), []Demand{}}
	for _, c := range catalog.Members.List() {
		if !c.Retired && !c.IsCancelled() {
			view.Campaigns = append(view.Campaigns, Demand{c.Key.Name, c.Spec.Title, c.Spec.Capacity, c.Issued, c.ExtraSeats, c.CartCount, c.Waitlisted})
		}
	}
	slices.SortStableFunc(view.Campaigns, func(a, b Demand) int { return cmp.Compare(b.countUnmet(), a.countUnmet()) })
	view.Campaigns = view.Campaigns[:min(limit, len(view.Campaigns))]
	return newJSONResponse(http.StatusOK, "OK", view)
}

var noDraw = newRefusal(http.StatusNotFound, campaign.NotFound, "this catalog's draw has not been held")

func (s *staffAPI) exportDraw(r *http.Request, _ auth.Identity, key campaign.Key) response {
	return s.streamSnapshot(r, key, func(w http.ResponseWriter, tx *ledger.ReadTransaction) error {
		snapshot, err := s.ledger.ReadDrawSnapshot(r.Context(), tx.Campaign.ID)
		if errors.Is(err, ledger.ErrNotFound) {
			noDraw.write(w)
			return nil
		}
		if err == nil {
			w.Header()["Content-Type"] = jsonType
			_, err = deadlineWriter{w}.Write(snapshot)
		}
		return err
	})
}
