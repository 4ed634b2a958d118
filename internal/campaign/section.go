package campaign

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
)

// Section describes a catalog's member as a class. Its JSON form is stored, and shown by the API.
type Section struct {
	Course    string `json:"course,omitempty"`
	Component string `json:"component,omitempty"`
	// Parent names the member that a student must hold together with this one.
	Parent     string    `json:"parent,omitempty"`
	Credits    Credits   `json:"credits,omitempty"`
	Instructor string    `json:"instructor,omitempty"`
	Meetings   []Meeting `json:"meetings,omitempty"`
}

// Meeting is a weekly class in the catalog's time zone. Without Dates it has the catalog's ClassDates.
type Meeting struct {
	Days     Weekdays    `json:"days"`
	Start    TimeOfDay   `json:"start"`
	End      TimeOfDay   `json:"end"`
	Location string      `json:"location,omitempty"`
	Dates    []DateRange `json:"dates,omitempty"`
}

// DateRange includes both of its dates.
type DateRange struct {
	From  Date `json:"from"`
	Until Date `json:"until"`
}

var allDates = []DateRange{{0, math.MaxInt32}}

// ListDates returns the meeting's date ranges, or nil if neither it nor the catalog limits them.
func (m *Meeting) ListDates(rules *CatalogRules) []DateRange {
	if len(m.Dates) > 0 {
		return m.Dates
	}
	if rules.ClassDates != nil {
		return []DateRange{*rules.ClassDates}
	}
	return nil
}

// conflictsWith reports whether the two sections meet at the same time on some date.
func (s *Section) conflictsWith(other *Section, rules *CatalogRules) bool {
	for i := range s.Meetings {
		for j := range other.Meetings {
			a, b := &s.Meetings[i], &other.Meetings[j]
			if days := a.Days & b.Days; days != 0 && a.Start < b.End && b.Start < a.End && sharesDate(a.ListDates(rules), b.ListDates(rules), days) {
				return true
			}
		}
	}
	return false
}

// sharesDate reports whether a and b have a common date on one of days.
func sharesDate(a, b []DateRange, days Weekdays) bool {
	if a == nil {
		a = allDates
	}
	if b == nil {
		b = allDates
	}
	for _, x := range a {
		for _, y := range b {
			if _, found := (DateRange{max(x.From, y.From), min(x.Until, y.Until)}).FindFirst(days); found {
				return true
			}
		}
	}
	return false
}

// FindFirst returns the first date of the range that is on one of days.
func (r DateRange) FindFirst(days Weekdays) (date Date, found bool) {
	for date = r.From; date <= r.Until && date < r.From+7; date++ {
		if days.Has(date.Weekday()) {
			return date, true
		}
	}
	return 0, false
}

// Date counts days from 1970-01-01. Its text form is 2027-03-02.
type Date int32

const secondsPerDay = 24 * 60 * 60

// DateOf returns the date of t in t's location.
func DateOf(t time.Time) Date {
	_, offset := t.Zone()
	return Date((t.Unix() + int64(offset)) / secondsPerDay)
}

// Weekday returns the date's day of the week.
func (d Date) Weekday() time.Weekday { return time.Weekday((d + Date(time.Thursday)) % 7) }

// At returns the time of day on the date in location.
func (d Date) At(timeOfDay TimeOfDay, location *time.Location) time.Time {
	return time.Date(1970, time.January, 1+int(d), 0, int(timeOfDay), 0, 0, location)
}

func (d Date) String() string { return d.At(0, time.UTC).Format(time.DateOnly) }

// MarshalText returns the text form.
func (d Date) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads the text form.
func (d *Date) UnmarshalText(text []byte) error {
	t, err := time.Parse(time.DateOnly, string(text))
	*d = DateOf(t)
	return err
}

// TimeOfDay counts minutes from midnight. Its text form is 09:00, and at most 24:00.
type TimeOfDay int16

func (t TimeOfDay) String() string { return fmt.Sprintf("%02d:%02d", t/60, t%60) }

// MarshalText returns the text form.
func (t TimeOfDay) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads the text form.
func (t *TimeOfDay) UnmarshalText(text []byte) error {
	if string(text) == "24:00" {
		*t = 24 * 60
		return nil
	}
	parsed, err := time.Parse("15:04", string(text))
	*t = TimeOfDay(parsed.Hour()*60 + parsed.Minute())
	return err
}

// Weekdays has bit 1 << time.Weekday for each day. Its JSON form is ["Mon", "Wed"].
type Weekdays uint8

var weekdayNames = []string{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"}

// ParseWeekdays reads names such as Mon.
func ParseWeekdays[S ~string](names ...S) (days Weekdays, err error) {
	for _, name := range names {
		index := slices.Index(weekdayNames, string(name))
		if index < 0 {
			return 0, fmt.Errorf("day %q is not one of %v", name, weekdayNames)
		}
		days |= 1 << index
	}
	return days, nil
}

// Has reports whether day is one of the days.
func (w Weekdays) Has(day time.Weekday) bool { return w&(1<<day) != 0 }

// Names lists the days from Monday.
func (w Weekdays) Names() (names []string) {
	for day := time.Monday; day <= 7; day++ {
		if w.Has(day % 7) {
			names = append(names, weekdayNames[day%7])
		}
	}
	return names
}

// MarshalJSON returns the JSON form.
func (w Weekdays) MarshalJSON() ([]byte, error) { return json.Marshal(w.Names()) }

// UnmarshalJSON reads the JSON form.
func (w *Weekdays) UnmarshalJSON(data []byte) (err error) {
	var names []string
	if err = json.Unmarshal(data, &names); err == nil {
		*w, err = ParseWeekdays(names...)
	}
	return err
}

// Credits counts thousandths of a credit, so that sums are exact. Its JSON form is a number of credits, such as 1.5.
type Credits int32

// MaxCredits is the most credits of a section or a limit.
const MaxCredits = 1000

// NewCredits rounds a number of credits to thousandths.
func NewCredits(credits float64) Credits { return Credits(math.Round(credits * 1000)) }

func (c Credits) String() string { return strconv.FormatFloat(float64(c)/1000, 'f', -1, 64) }

// MarshalJSON returns the JSON form.
func (c Credits) MarshalJSON() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalJSON reads the JSON form.
func (c *Credits) UnmarshalJSON(data []byte) error {
	credits, err := strconv.ParseFloat(string(data), 64)
	if err != nil || credits < 0 || credits > math.MaxInt32/1000 {
		return fmt.Errorf("%.20s is not a number of credits", data)
	}
	*c = NewCredits(credits)
	return nil
}
