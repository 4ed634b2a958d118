package bench

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store"
	"github.com/firstcome/firstcome/internal/tool/load"
	"github.com/firstcome/firstcome/internal/tool/verify"
)

const (
	queueTimeout  = time.Minute
	queueInterval = 20 * time.Millisecond
)

// responseCounts summarizes the responses to the students' first claims.
type responseCounts struct {
	// granted includes the pending claims that were granted, once the queue has drained.
	granted, pending, errors int
	// minSeats and maxSeats bound the expected number of granted claims. They differ only by the failed requests, which may or may
	// not have been committed.
	minSeats, maxSeats int
}

func isFailed(sample load.Sample) bool {
	return sample.Status == 0 || sample.Status == http.StatusServiceUnavailable
}

func checkStatuses(samples []load.Sample, allowed ...int) error {
	for i, sample := range samples {
		if !isFailed(sample) && !slices.Contains(allowed, sample.Status) {
			return fmt.Errorf("WRONG RESULT: request %d returned status %d, expected one of %v", i, sample.Status, allowed)
		}
	}
	return nil
}

// countResponses counts samples. campaignIndexes[i] is the campaign of samples[i], and seats is each campaign's capacity.
func countResponses(samples []load.Sample, campaignIndexes []int, seats int) (t responseCounts) {
	sent, completed := map[int]int{}, map[int]int{}
	for i, sample := range samples {
		sent[campaignIndexes[i]]++
		if isFailed(sample) {
			t.errors++
			continue
		}
		completed[campaignIndexes[i]]++
		switch sample.Status {
		case http.StatusCreated:
			t.granted++
		case http.StatusAccepted:
			t.pending++
		}
	}
	for choice := range sent {
		t.minSeats += min(seats, completed[choice])
		t.maxSeats += min(seats, sent[choice])
	}
	return t
}

// waitForGrants counts the responses. If any is pending, it waits until the seats are granted and returns the time waited.
func (t *campaignTrial) waitForGrants(ctx context.Context, samples []load.Sample) (counts responseCounts, waited time.Duration, err error) {
	start, seats := time.Now(), t.work.spec.Capacity
	if t.design.claimsQuery == "" {
		seats = 0
	}
	counts = countResponses(samples, t.campaignIndexes, seats)
	err = checkStatuses(samples, http.StatusCreated, http.StatusAccepted, http.StatusConflict)
	if err != nil || counts.pending == 0 {
		return counts, 0, err
	}
	err = withPostgres(ctx, t.urls.Postgres, func(conn *pgx.Conn) error {
		// Read the counters: counting rows would slow down the measured server.
		const issued = "SELECT sum(issued) FROM firstcome.campaigns WHERE namespace = $1"
		for {
			err := conn.QueryRow(ctx, issued, timedNamespace).Scan(&counts.granted)
			if waited = time.Since(start); err != nil || counts.granted >= counts.minSeats || waited > queueTimeout {
				return err
			}
			time.Sleep(queueInterval)
		}
	})
	if err != nil {
		return counts, waited, fmt.Errorf("wait for %d pending claims: %w", counts.pending, err)
	}
	return counts, waited, nil
}

// claimCounts counts the granted claims in the database. students, numbers and codes count distinct values.
type claimCounts struct {
	rows, students, numbers, codes int
	// maxPerCampaign is the highest claim count of any one campaign.
	maxPerCampaign int
}

func (d design) countClaims(ctx context.Context, url, namespace string) (c claimCounts, err error) {
	if d.claimsQuery == "" {
		return c, nil
	}
	err = withPostgres(ctx, url, func(conn *pgx.Conn) error {
		return conn.QueryRow(ctx, `
			SELECT coalesce(sum(seats), 0), coalesce(sum(students), 0), coalesce(sum(numbers), 0), coalesce(sum(codes), 0), coalesce(max(seats), 0)
			FROM (
				SELECT count(*) AS seats, count(DISTINCT student) AS students, count(DISTINCT number) AS numbers, count(DISTINCT code) AS codes
				FROM (`+d.claimsQuery+`) AS held WHERE starts_with(campaign, $1) GROUP BY campaign
			) AS counts`, namespace+"/").Scan(&c.rows, &c.students, &c.numbers, &c.codes, &c.maxPerCampaign)
	})
	return c, err
}

func (c claimCounts) checkAgainst(counts responseCounts, capacity int) error {
	switch {
	case c.maxPerCampaign > capacity:
		return fmt.Errorf("a campaign of %d seats has %d claims", capacity, c.maxPerCampaign)
	case c.rows < counts.granted || c.rows > counts.granted+counts.errors:
		return fmt.Errorf("%d seats were granted and %d requests failed, but the database has %d claims", counts.granted, counts.errors, c.rows)
	case c.rows < counts.minSeats || c.rows > counts.maxSeats:
		return fmt.Errorf("the database has %d claims, expected from %d to %d", c.rows, counts.minSeats, counts.maxSeats)
	}
	return c.checkDistinct()
}

func (c claimCounts) checkDistinct() error {
	if c.students != c.rows || c.numbers != c.rows || c.codes != c.rows {
		return fmt.Errorf("%d claims have %d students, %d numbers and %d codes", c.rows, c.students, c.numbers, c.codes)
	}
	return nil
}

// checkDatabase compares the database with the responses.
func (t *campaignTrial) checkDatabase(ctx context.Context) error {
	stored, err := t.design.countClaims(ctx, t.urls.Postgres, timedNamespace)
	if err == nil {
		err = stored.checkAgainst(t.counts, t.work.spec.Capacity)
	}
	if err == nil && t.design.isProduct {
		err = verifyRecords(ctx, t.urls, t.work.listKeys())
	}
	return err
}

func verifyRecords(ctx context.Context, urls store.URLs, keys []campaign.Key) error {
	stores, err := urls.Open()
	if err != nil {
		return err
	}
	defer stores.Close()
	for _, key := range keys {
		check := verify.CheckCampaign
		if key.IsCatalog() {
			check = verify.CheckCatalog
		}
		report, err := check(ctx, stores.Ledger, stores.Gate, key)
		if err != nil {
			return err
		}
		if len(report.Problems) > 0 {
			return fmt.Errorf("the records of %s disagree: %v", key, report.Problems)
		}
	}
	return nil
}
