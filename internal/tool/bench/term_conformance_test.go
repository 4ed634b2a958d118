package bench

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
	"github.com/firstcome/firstcome/internal/tool/load"
)

func TestEveryCatalogDesignConforms(t *testing.T) {
	const scarceRank, scarceCapacity = 20, 10
	sections := generateSections(24)
	sections[scarceRank].spec.Capacity = scarceCapacity
	listNames := func(ranks ...int) (names []string) {
		for _, rank := range ranks {
			names = append(names, sections[rank].key.Name)
		}
		return names
	}
	for _, d := range listDesigns() {
		if !d.servesCatalogs {
			continue
		}
		t.Run(d.name, func(t *testing.T) {
			s := newDeployment(t, d, buildTermSpecs(sections))
			servers := []*load.Client{s.start(t), s.start(t)}
			sendAll := func(requests []load.Request) load.Result {
				return (&load.Generator{Clients: servers, Connections: 16, Requests: requests}).Run(t.Context())
			}
			readTimetables := func(t *testing.T) timetables {
				stored, err := d.readTimetables(t.Context(), s.URLs.Postgres)
				require.NoError(t, err)
				return stored
			}

			t.Run("concurrent changes in opposite orders are applied whole, up to the capacity", func(t *testing.T) {
				selections, statuses := make([][]string, 60), map[int]int{}
				var requests []load.Request
				for i := range selections {
					selections[i] = [][]string{listNames(0, 2, scarceRank, 22), listNames(22, scarceRank, 2, 0)}[i%2]
					requests = append(requests, newChangeRequest(formatStudentID(i), selections[i]))
				}
				result := sendAll(requests)
				assert.Equal(t, map[int]int{http.StatusOK: scarceCapacity, http.StatusConflict: len(selections) - scarceCapacity}, result.CountStatuses())
				for i, response := range result.Responses {
					statuses[i] = response.Status
				}
				require.NoError(t, readTimetables(t).checkAgainst(sections, selections, statuses))
			})
			t.Run("a repeated change returns the same claims", func(t *testing.T) {
				var results [2]httpapi.ChangeResult
				for i, server := range servers {
					response := server.Do(newChangeRequest("repeater", listNames(0, 2)))
					require.Equal(t, http.StatusOK, response.Status, response.Body)
					require.NoError(t, json.Unmarshal([]byte(response.Body), &results[i]))
				}
				assert.Equal(t, results[0], results[1])
				assert.Equal(t, campaign.NewCredits(6), results[0].Credits)
				require.Len(t, results[0].Claims, 2)
				assert.Regexp(t, `^[0-9A-Z]{12}$`, results[0].Claims[0].Code)
			})
			t.Run("each rule refuses the whole change", func(t *testing.T) {
				held := listNames(0, 2, 4)
				require.Equal(t, http.StatusOK, servers[0].Do(newChangeRequest("holder", held)).Status)
				for _, c := range []struct {
					names    []string
					expected campaign.Reason
				}{
					{listNames(6, 1), campaign.SameCourse},
					{listNames(6, 7), campaign.SameCourse},
					{listNames(6, timeSlotCount), campaign.TimeConflict},
					{listNames(6, 8, 10, 12), campaign.CreditLimit},
					{append(listNames(6), "unknown"), campaign.NotFound},
				} {
					assert.Equal(t, c.expected, servers[1].Do(newChangeRequest("holder", c.names)).Reason(), "%v", c.names)
				}
				assert.ElementsMatch(t, held, readTimetables(t)["holder"])
				assert.Equal(t, campaign.SoldOut, servers[0].Do(newChangeRequest("latecomer", listNames(0, scarceRank))).Reason())
			})
			t.Run("one student's concurrent changes obey the credit limit", func(t *testing.T) {
				var requests []load.Request
				for rank := 0; rank < timeSlotCount; rank += sectionsPerCourse {
					requests = append(requests, newChangeRequest("concurrent", listNames(rank)))
				}
				assert.Equal(t, map[int]int{http.StatusOK: sectionsPerStudent, http.StatusConflict: len(requests) - sectionsPerStudent}, sendAll(requests).CountStatuses())
				assert.Len(t, readTimetables(t)["concurrent"], sectionsPerStudent)
			})
		})
	}
}

func newChangeRequest(student string, names []string) load.Request {
	request := newClaimRequest(termKey, student)
	request.Method, request.Path, request.Body = http.MethodPatch, load.CatalogPath(termKey)+"/claims", formatChange(names)
	return request
}
