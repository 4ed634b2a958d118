package bench

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/firstcome/firstcome/internal/store"
	"github.com/firstcome/firstcome/internal/tool/load"
)

const (
	// drawLeadTime lets the spec edit commit before draw.at, so that the server holds the whole draw.
	drawLeadTime = time.Second
	drawTimeout  = 5 * time.Minute
)

// termTrial is the scenario in which each student asks for several sections of one catalog. The warm-up uses the same catalog.
type termTrial struct {
	*trial
	sections []termSection
	// selections is parallel to allTokens.
	selections [][]string
	// statuses has the response status of each student who sent a request, by index in allTokens.
	statuses map[int]int
}

func (t *termTrial) installStores(ctx context.Context) error {
	t.sections, t.statuses = generateSections(t.work.campaigns), map[int]int{}
	t.selections = t.work.term.generateSelections(t.sections, len(t.allTokens))
	template := fmt.Sprintf("%s-%d", t.design.name, len(t.sections))
	err := t.stack.ensureTemplate(ctx, template, func(urls store.URLs) error {
		fmt.Fprintf(t.config.Progress, "Building a catalog of %s sections for %s\n", formatInteger(len(t.sections)), t.design.name)
		return t.design.install(ctx, urls, buildTermSpecs(t.sections))
	})
	if err == nil {
		t.urls, err = t.stack.resetStores(ctx, template)
	}
	if err != nil {
		return err
	}
	if t.work.term.route == byDraw {
		return t.scheduleDraw(ctx, time.Now().Add(tokenLifetime))
	}
	edits := specs{}
	if capacity := t.work.term.scarceCapacity; capacity > 0 {
		for i := range scarceSectionCount {
			section := &t.sections[i]
			section.spec.Capacity = capacity
			edits[section.key] = section.spec
		}
	}
	return t.design.install(ctx, t.urls, edits)
}

func (t *termTrial) measureRun(ctx context.Context, server *serverProcess, generator *load.RawGenerator) (Metrics, error) {
	catalogPath, warmUpCount := load.CatalogPath(termKey), len(t.warmUpTokens)
	var requests []load.Request
	switch t.work.term.route {
	case byChange:
		requests = t.buildRequests(http.MethodPatch, catalogPath+"/claims", formatChange)
	case bySubmission:
		if err := t.saveCarts(ctx, generator, 0); err != nil {
			return Metrics{}, err
		}
		requests = t.buildRequests(http.MethodPost, catalogPath+"/cart/submit", func([]string) string { return "" })
	case byDraw:
		return t.measureDraw(ctx, server, generator)
	}
	warmUpSamples, _ := generator.Run(ctx, warmUpCount, warmUpLimit, func(i int) load.Request { return requests[i] })
	t.recordStatuses(0, warmUpSamples)
	var samples []load.Sample
	m, err := t.measurePhase(ctx, server, catalogPath+"/events", func() (timed Metrics, _ error) {
		samples, timed = t.timeRequests(ctx, generator, t.work.students, http.StatusOK, func(i int) load.Request { return requests[warmUpCount+i] })
		return timed, checkStatuses(samples, http.StatusOK, http.StatusConflict)
	})
	t.recordStatuses(warmUpCount, samples)
	granted := slices.DeleteFunc(samples, func(sample load.Sample) bool { return sample.Status != http.StatusOK })
	m.GrantsPerSecond = float64(len(granted)) / m.Seconds
	return m, err
}

// buildRequests returns a request for each of allTokens.
func (t *termTrial) buildRequests(method, path string, formatBody func(names []string) string) []load.Request {
	requests := make([]load.Request, len(t.allTokens))
	for i, token := range t.allTokens {
		requests[i] = load.Request{Method: method, Path: path, Token: token, Body: formatBody(t.selections[i])}
	}
	return requests
}

func (t *termTrial) recordStatuses(firstIndex int, samples []load.Sample) {
	for i, sample := range samples {
		t.statuses[firstIndex+i] = sample.Status
	}
}

// saveCarts saves the cart of each student from firstIndex in allTokens.
func (t *termTrial) saveCarts(ctx context.Context, generator *load.RawGenerator, firstIndex int) error {
	requests := t.buildRequests(http.MethodPut, load.CatalogPath(termKey)+"/cart", formatCart)[firstIndex:]
	samples, _ := t.sendRequests(ctx, generator, len(requests), 0, func(i int) load.Request { return requests[i] })
	if i := slices.IndexFunc(samples, func(sample load.Sample) bool { return sample.Status != http.StatusOK }); i >= 0 {
		return fmt.Errorf("saving cart %d returned status %d, expected 200", i, samples[i].Status)
	}
	return ctx.Err()
}

func (t *termTrial) scheduleDraw(ctx context.Context, drawAt time.Time) error {
	spec := newTermSpec()
	spec.DrawAt = drawAt.UTC()
	return t.design.install(ctx, t.urls, specs{termKey: spec})
}

// measureDraw times the draw from draw.at to its completion. Each cart counts as one granted request.
func (t *termTrial) measureDraw(ctx context.Context, server *serverProcess, generator *load.RawGenerator) (Metrics, error) {
	if err := t.saveCarts(ctx, generator, len(t.warmUpTokens)); err != nil {
		return Metrics{}, err
	}
	for i := range t.timedTokens {
		t.statuses[len(t.warmUpTokens)+i] = http.StatusOK
	}
	drawAt := time.Now().Add(drawLeadTime)
	if err := t.scheduleDraw(ctx, drawAt); err != nil {
		return Metrics{}, fmt.Errorf("schedule the draw: %w", err)
	}
	return t.measurePhase(ctx, server, "", func() (Metrics, error) {
		err := t.waitForDraw(ctx)
		cartCount, seconds := float64(t.work.students), time.Since(drawAt).Seconds()
		return Metrics{Answers: cartCount, Seconds: seconds, AnswersPerSecond: cartCount / seconds, GrantsPerSecond: cartCount / seconds}, err
	})
}

// waitForDraw polls the catalog's row, because requests would add to the measured server's work.
func (t *termTrial) waitForDraw(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, drawTimeout)
	defer cancel()
	const query = `SELECT state->'drawnAt' IS NOT NULL AND state->'drawing' IS NULL FROM firstcome.campaigns WHERE namespace = $1 AND name = $2`
	return withPostgres(ctx, t.urls.Postgres, func(conn *pgx.Conn) error {
		for isComplete := false; !isComplete; {
			time.Sleep(queueInterval)
			if err := conn.QueryRow(ctx, query, termKey.Namespace, termKey.Name).Scan(&isComplete); err != nil {
				return fmt.Errorf("wait for the draw: %w", err)
			}
		}
		return nil
	})
}
