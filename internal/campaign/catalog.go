package campaign

import (
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // The image has no time zone database.
)

// The limits of a catalog.
const (
	MaxMembers = 20_000
	// MaxChangeNames bounds the names that one change adds and drops.
	MaxChangeNames = 30
)

// A catalog is stored as a Campaign without seats, so that one mechanism locks, caches, schedules and logs both.
// Its name has catalogPrefix, which no campaign's can have. Its ID is negative, so it is locked before any campaign.
const catalogPrefix = "catalog:"

// CatalogKey returns the key under which a catalog is stored.
func CatalogKey(namespace, name string) Key { return Key{namespace, catalogPrefix + name} }

// IsCatalog reports whether k is a catalog's key.
func (k Key) IsCatalog() bool { return strings.HasPrefix(k.Name, catalogPrefix) }

// ObjectName returns the name of the Kubernetes object.
func (k Key) ObjectName() string { return strings.TrimPrefix(k.Name, catalogPrefix) }

// NewID returns a random ID for the campaign or catalog of this key.
func (k Key) NewID() int64 {
	if k.IsCatalog() {
		return -NewID()
	}
	return NewID()
}

// IsMember reports whether the campaign belongs to a catalog.
func (c *Campaign) IsMember() bool { return c.Spec.Catalog != "" }

// CatalogKey returns the key of a member's catalog.
func (c *Campaign) CatalogKey() Key { return CatalogKey(c.Key.Namespace, c.Spec.Catalog) }

// LogID is the ID under which the campaign's events are logged. A member's are in its catalog's log.
func (c *Campaign) LogID() int64 {
	if c.IsMember() {
		return c.CatalogID
	}
	return c.ID
}

// CatalogRules is the part of a Spec that only a catalog has.
type CatalogRules struct {
	// TimeZone is an IANA name, or "" for UTC.
	TimeZone     string        `json:"timeZone,omitempty"`
	ClassDates   *DateRange    `json:"classDates,omitempty"`
	Windows      []Window      `json:"windows,omitempty"`
	Limits       []Limit       `json:"limits,omitempty"`
	ReleaseDelay *ReleaseDelay `json:"releaseDelay,omitempty"`
	// DrawPercent is the share of an oversubscribed section that the draw gives out, or 0 for all of it.
	DrawPercent int `json:"drawPercent,omitempty"`
}

// Window is a time in which students may add and drop. Without Groups it is for everyone. A zero time is unbounded.
type Window struct {
	Groups   []string  `json:"groups,omitempty"`
	OpensAt  time.Time `json:"opensAt,omitzero"`
	ClosesAt time.Time `json:"closesAt,omitzero"`
}

// Limit bounds what each student in Groups may hold. A nil bound is no limit.
type Limit struct {
	Groups       []string `json:"groups,omitempty"`
	MaxCredits   *Credits `json:"maxCredits,omitempty"`
	MaxClaims    *int     `json:"maxClaims,omitempty"`
	MaxWaitlists *int     `json:"maxWaitlists,omitempty"`
	// Period is that of MaxClaims, or "" for the catalog's lifetime.
	Period Period `json:"period,omitempty"`
}

// Period is a calendar period in the catalog's time zone.
type Period string

// The periods. A week starts on Monday.
const (
	Day   Period = "Day"
	Week  Period = "Week"
	Month Period = "Month"
)

// ReleaseDelay bounds how long a seat that a student frees in a full section is withheld.
type ReleaseDelay struct {
	MinSeconds int `json:"minSeconds"`
	MaxSeconds int `json:"maxSeconds"`
}

var locations sync.Map

// Location returns the catalog's time zone, which CheckSpec has validated.
func (r *CatalogRules) Location() *time.Location {
	if location, found := locations.Load(r.TimeZone); found {
		return location.(*time.Location)
	}
	location, err := time.LoadLocation(r.TimeZone)
	if err != nil {
		location = time.UTC
	}
	locations.Store(r.TimeZone, location)
	return location
}

// findPeriodStart returns the first date of the period that contains t.
func (r *CatalogRules) findPeriodStart(period Period, t time.Time) Date {
	t = t.In(r.Location())
	switch date := DateOf(t); period {
	case Day:
		return date
	case Week:
		return date - Date(t.Weekday()+6)%7
	case Month:
		return date - Date(t.Day()-1)
	default:
		return 0
	}
}

// findNextMidnight returns the next time at which a period may start, or zero if no limit has a period.
func (r *CatalogRules) findNextMidnight(now time.Time) time.Time {
	if !slices.ContainsFunc(r.Limits, func(limit Limit) bool { return limit.Period != "" }) {
		return time.Time{}
	}
	tomorrow := DateOf(now.In(r.Location())) + 1
	midnight := tomorrow.At(0, r.Location())
	// A daylight-saving change can skip midnight.
	for DateOf(midnight) < tomorrow {
		midnight = midnight.Add(30 * time.Minute)
	}
	return midnight.UTC()
}

func matchesGroups(required, groups []string) bool {
	return len(required) == 0 || intersects(required, groups)
}

// FindLimit returns the limit of a student: the first that matches their groups, with the MaxCredits that staff set.
func (r *CatalogRules) FindLimit(student *StudentRecord) (limit Limit) {
	if index := slices.IndexFunc(r.Limits, func(limit Limit) bool { return matchesGroups(limit.Groups, student.Groups) }); index >= 0 {
		limit = r.Limits[index]
	}
	if student.MaxCredits != nil {
		limit.MaxCredits = student.MaxCredits
	}
	return limit
}

// ListWindows returns the windows that match groups. A catalog without windows has one that is always open.
func (r *CatalogRules) ListWindows(groups []string) (windows []Window) {
	if len(r.Windows) == 0 {
		return []Window{{}}
	}
	for _, window := range r.Windows {
		if matchesGroups(window.Groups, groups) {
			windows = append(windows, Window{OpensAt: window.OpensAt, ClosesAt: window.ClosesAt})
		}
	}
	return windows
}

// FindWindow returns the window of groups that is open at now. Otherwise it returns the reason, with the next window for NotOpen.
func (r *CatalogRules) FindWindow(groups []string, now time.Time) (next Window, refusal Reason) {
	if len(r.Windows) == 0 {
		return next, ""
	}
	refusal = NotEligible
	for _, window := range r.Windows {
		switch {
		case !matchesGroups(window.Groups, groups):
		case isReached(window.ClosesAt, now):
			if refusal == NotEligible {
				refusal = Closed
			}
		case !window.OpensAt.After(now):
			return window, ""
		case refusal != NotOpen || window.OpensAt.Before(next.OpensAt):
			next, refusal = window, NotOpen
		}
	}
	return next, refusal
}

// findSpan returns the start of the current or next run of overlapping windows, and the close of the last window.
func (r *CatalogRules) findSpan(now time.Time) (opensAt, closesAt time.Time) {
	windows := slices.SortedFunc(slices.Values(r.Windows), func(a, b Window) int { return a.OpensAt.Compare(b.OpensAt) })
	for i, window := range windows {
		if i == 0 || (window.OpensAt.After(closesAt) && isReached(closesAt, now)) {
			opensAt = window.OpensAt
		}
		if window.ClosesAt.IsZero() {
			return opensAt, time.Time{}
		}
		closesAt = maxTime(closesAt, window.ClosesAt)
	}
	return opensAt, closesAt
}

// IsDrawPending reports whether a catalog has a draw that is not complete.
func (c *Campaign) IsDrawPending() bool { return c.AcceptsEntries() || c.IsDrawing }

// checkCatalogSpec is the part of CheckSpec for a catalog.
func (c *Campaign) checkCatalogSpec(spec Spec, now time.Time) error {
	if _, err := time.LoadLocation(spec.Rules.TimeZone); err != nil || spec.Rules.TimeZone == "Local" {
		return rejectSpec(InvalidSpec, "spec.timeZone (%q) is unknown; write an IANA name such as Asia/Seoul", spec.Rules.TimeZone)
	}
	_, closesAt := spec.Rules.findSpan(now)
	switch {
	case spec.DrawAt.IsZero() || spec.DrawAt.Equal(c.Spec.DrawAt):
	case !c.DrawnAt.IsZero():
		return rejectSpec(InvalidSpec, "this catalog's draw was held at %s, so spec.draw.at cannot change", formatTime(c.DrawnAt))
	case c.Spec.DrawAt.IsZero() && isReached(spec.DrawAt, now):
		return rejectSpec(InvalidSpec, "spec.draw.at (%s) has passed; set a later time, so that students can fill their carts", formatTime(spec.DrawAt))
	case !closesAt.IsZero() && spec.DrawAt.After(closesAt):
		return rejectSpec(InvalidSpec, "spec.draw.at (%s) is too late: the last window closes at %s", formatTime(spec.DrawAt), formatTime(closesAt))
	}
	return nil
}
