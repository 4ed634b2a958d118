package bench

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/firstcome/firstcome/internal/campaign"
)

const (
	termStudentCount   = 30_000
	sectionsPerStudent = 6
	// ampleCapacity exceeds the number of students at maxScale.
	ampleCapacity = 200_000
	// These count the most popular sections.
	hotSectionCount, scarceSectionCount = 20, 50
	minSectionCount                     = 60
	// The section of popularity rank k is chosen in proportion to (zipfOffset + k) ^ -zipfExponent.
	// Of 2,000 sections, the most popular is then in about one request in eight.
	zipfExponent, zipfOffset = 1.1, 10

	sectionsPerCourse = 2
	// A time slot is a period on Monday and Wednesday, or on Tuesday and Thursday. No two overlap.
	timeSlotCount = 16
)

var termKey = campaign.CatalogKey(timedNamespace, "term")

// termRoute is how the students of a term get their sections.
type termRoute int

const (
	byChange termRoute = iota
	bySubmission
	byDraw
)

// termOptions configures a workload in which each student asks for sectionsPerStudent sections of one catalog.
type termOptions struct {
	route termRoute
	// isHot limits the choice to the first hotSectionCount sections, uniformly.
	isHot bool
	// scarceCapacity, unless 0, is the capacity of the first scarceSectionCount sections.
	scarceCapacity int
}

// termSection is a member of the catalog termKey.
type termSection struct {
	key  campaign.Key
	spec campaign.Spec
}

func newTermSpec() campaign.Spec {
	firstDate := campaign.DateOf(time.Date(2027, time.March, 2, 0, 0, 0, 0, time.UTC))
	return campaign.Spec{Title: "Spring 2027", Listed: true, Rules: &campaign.CatalogRules{
		TimeZone:   "Asia/Seoul",
		ClassDates: &campaign.DateRange{From: firstDate, Until: firstDate + 108},
		Limits:     []campaign.Limit{{MaxCredits: new(campaign.NewCredits(3 * sectionsPerStudent))}},
	}}
}

// buildTermSpecs returns the specs of the catalog and its sections.
func buildTermSpecs(sections []termSection) specs {
	all := specs{termKey: newTermSpec()}
	for _, section := range sections {
		all[section.key] = section.spec
	}
	return all
}

// generateSections returns the same sections on every call, the most popular first. The order of their names is unrelated.
func generateSections(count int) []termSection {
	subjects := []string{"Biology", "Chemistry", "Economics", "History", "Linguistics", "Mathematics", "Physics", "Statistics"}
	courseIndexes := rand.New(rand.NewPCG(2, 2)).Perm(count/sectionsPerCourse + 1)
	sections := make([]termSection, count)
	for rank := range sections {
		courseIndex, timeSlot := courseIndexes[rank/sectionsPerCourse], rank%timeSlotCount
		subject, courseNumber := subjects[courseIndex%len(subjects)], 100+courseIndex/len(subjects)
		section := campaign.Section{
			Course: fmt.Sprint(strings.ToUpper(subject[:4]), courseNumber), Credits: campaign.NewCredits(3), Instructor: fmt.Sprint("Instructor ", rank),
		}
		start, firstDay := campaign.TimeOfDay(8*60+90*(timeSlot/2)), time.Monday+time.Weekday(timeSlot%2)
		for _, day := range []time.Weekday{firstDay, firstDay + 2} {
			section.Meetings = append(section.Meetings, campaign.Meeting{Days: 1 << day, Start: start, End: start + 75, Location: fmt.Sprint("Room ", 100+rank/timeSlotCount)})
		}
		sections[rank] = termSection{
			campaign.Key{Namespace: termKey.Namespace, Name: fmt.Sprintf("%s-%02d", strings.ToLower(section.Course), 1+rank%sectionsPerCourse)},
			campaign.Spec{
				Capacity: ampleCapacity, Title: fmt.Sprintf("Topics in %s %d", subject, courseNumber), Listed: true, Catalog: termKey.ObjectName(), Section: section,
			},
		}
	}
	return sections
}

// generateSelections returns the names of the sections that each student asks for: the same on every call, and free of conflicts.
func (o *termOptions) generateSelections(sections []termSection, studentCount int) [][]string {
	random := rand.New(rand.NewPCG(3, 3))
	zipf := rand.NewZipf(random, zipfExponent, zipfOffset, uint64(len(sections)-1))
	pickRank := func() int { return int(zipf.Uint64()) }
	if o.isHot {
		pickRank = func() int { return random.IntN(hotSectionCount) }
	}
	selections := make([][]string, studentCount)
	for student := range selections {
		for ranks := make([]int, 0, sectionsPerStudent); len(ranks) < sectionsPerStudent; {
			rank := pickRank()
			if !slices.ContainsFunc(ranks, func(other int) bool {
				return other/sectionsPerCourse == rank/sectionsPerCourse || other%timeSlotCount == rank%timeSlotCount
			}) {
				ranks, selections[student] = append(ranks, rank), append(selections[student], sections[rank].key.Name)
			}
		}
	}
	return selections
}

// formatChange returns the body of a change that adds names, which need no escaping.
func formatChange(names []string) string { return `{"add":["` + strings.Join(names, `","`) + `"]}` }

// formatCart returns the body of a cart that has an item for each of names.
func formatCart(names []string) string {
	return `{"items":[{"choices":[["` + strings.Join(names, `"]]},{"choices":[["`) + `"]]}]}`
}
