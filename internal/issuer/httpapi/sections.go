package httpapi

import (
	"encoding/json"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/auth"
)

// SectionList is all of a catalog's campaigns, for a client that searches by itself. It is the same for every caller.
type SectionList struct {
	// Version changes when a campaign's spec does.
	Version  string          `json:"version"`
	Sections []ListedSection `json:"sections"`
}

// ListedSection is the part of a member that its spec sets.
type ListedSection struct {
	Name     string `json:"name"`
	Title    string `json:"title,omitempty"`
	Capacity int    `json:"capacity"`
	campaign.Section
}

// SeatList has the counts of each section of the SectionList of that Version, in its order.
type SeatList struct {
	Version string `json:"version"`
	// Remaining is -1 for a campaign that is closed, cancelled or deleted.
	Remaining  []int `json:"remaining"`
	Waitlisted []int `json:"waitlisted"`
	Carts      []int `json:"carts"`
	// Reserved counts those of Remaining that only the members of some pool may take.
	Reserved []int `json:"reserved"`
}

// seatListLifetime is how long one SeatList is served while its catalog changes.
const seatListLifetime = time.Second

// sharedLists holds the encoded lists of one catalog.
type sharedLists struct {
	mu              sync.Mutex
	version         string
	sections, seats StaticBody
	seatsRevision   campaign.Revision
	seatsEncodedAt  time.Time
}

// updateLists encodes what is outdated, and returns the lists and their version.
func (l *sharedLists) updateLists(catalog *campaign.Campaign) (sections, seats StaticBody, version string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	version, members := strconv.FormatInt(catalog.MembersVersion, 36), catalog.Members.List()
	if version != l.version {
		list := SectionList{version, make([]ListedSection, len(members))}
		for i, member := range members {
			list.Sections[i] = ListedSection{member.Key.Name, member.Spec.Title, member.Spec.Capacity, member.Spec.Section}
		}
		l.sections = encodeStaticBody(list)
	}
	if version != l.version || (l.seatsRevision != catalog.Revision && time.Since(l.seatsEncodedAt) > seatListLifetime) {
		list := SeatList{version, make([]int, len(members)), make([]int, len(members)), make([]int, len(members)), make([]int, len(members))}
		for i, member := range members {
			list.Reserved[i], _ = member.FindReservedSeats(nil)
			if list.Remaining[i], list.Waitlisted[i], list.Carts[i] = member.Remaining(), member.Waitlisted, member.CartCount; member.Stage == campaign.StageClosed {
				list.Remaining[i] = -1
			}
		}
		l.seats, l.seatsRevision, l.seatsEncodedAt = encodeStaticBody(list), catalog.Revision, time.Now()
	}
	l.version = version
	return l.sections, l.seats, version
}

func encodeStaticBody(value any) StaticBody {
	encoded, _ := json.Marshal(value) // It cannot fail, as in newJSONResponse.
	return NewStaticBody(jsonType[0], encoded)
}

// newListHandler serves the SectionList, or else the SeatList.
func (c *catalogAPI) newListHandler(isSectionList bool) handler {
	return withCatalogKey(func(r *http.Request, _ auth.Identity, key campaign.Key) response {
		// Every open page polls the seats, so they come from the cached snapshot.
		catalog := c.service.CachedCampaign(key)
		if isSectionList || catalog == nil || catalog.Stage == campaign.StageErased {
			var err error
			if catalog, _, err = c.service.ReadCampaign(r.Context(), key); err != nil {
				return unavailable
			} else if catalog == nil {
				return noCatalog
			}
		}
		lists, _ := c.lists.LoadOrStore(key, &sharedLists{})
		sections, seats, version := lists.(*sharedLists).updateLists(catalog)
		return response{outcome: "OK", stream: func(w http.ResponseWriter) {
			if !isSectionList {
				seats.ServeHTTP(w, r)
				return
			}
			tag := `W/"` + version + `"`
			w.Header().Set("Cache-Control", "private, no-cache")
			if w.Header().Set("ETag", tag); r.Header.Get("If-None-Match") == tag {
				w.WriteHeader(http.StatusNotModified)
				return
			}
			sections.ServeHTTP(w, r)
		}}
	})
}

// OverlapList maps each section that the caller holds to the sections that meet at the same time.
type OverlapList struct {
	Overlaps map[string][]string `json:"overlaps"`
}

func newOverlapResponse(_ auth.Identity, catalog *campaign.Campaign, outcome *campaign.CatalogOutcome) response {
	view := &OverlapList{map[string][]string{}}
	for _, claim := range outcome.Student.Claims {
		if held := catalog.Members.FindID(claim.MemberID); claim.State == campaign.Granted && !held.Retired {
			view.Overlaps[held.Key.Name] = catalog.ListOverlaps(held)
		}
	}
	return newJSONResponse(http.StatusOK, "OK", view)
}
