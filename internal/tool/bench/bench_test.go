package bench

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/tool/load"
)

// newSmallConfig returns a small-scale Config and the benchmark's temporary directory.
func newSmallConfig(t *testing.T) (Config, string) {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	return Config{Runs: 1, Connections: 8, Scale: 0.002, Server: []string{self, serveArgument}, Progress: io.Discard}, dir
}

func assertDirectoryEmpty(t *testing.T, dir string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func TestEveryWorkloadAppearsInTableJSONAndChart(t *testing.T) {
	profiles := t.TempDir()
	config, dir := newSmallConfig(t)
	config.Work, config.CPUProfile = []string{"all"}, filepath.Join(profiles, "cpu.pprof")
	report, err := Run(t.Context(), config)
	require.NoError(t, err)
	assertDirectoryEmpty(t, dir)
	assert.FileExists(t, filepath.Join(profiles, "cpu.grant.firstcome.pprof"))

	content, err := report.JSON()
	require.NoError(t, err)
	var decoded Report
	require.NoError(t, json.Unmarshal(content, &decoded))
	assert.Equal(t, *report, decoded)
	assert.NotEmpty(t, decoded.Machine.Postgres)
	assert.NotEmpty(t, decoded.Machine.Redis)
	assert.Len(t, decoded.Targets, len(listTargets()))

	var chart struct {
		Texts []string   `xml:"text"`
		Rects []struct{} `xml:"rect"`
	}
	require.NoError(t, xml.Unmarshal(report.SVG(), &chart))
	assert.Len(t, chart.Rects, 1+len(report.Rows), "the background and the bars")
	for _, w := range listWorkloads(config) {
		assert.Contains(t, report.Table(), "\n"+w.name+": "+w.title+"\n")
		assert.Contains(t, chart.Texts, w.title)
		for _, name := range w.designs {
			requests, isMeasured := metricRef{w.name, name, func(f Metrics) float64 { return f.Answers + float64(f.Errors) }}.lookUp(decoded.Rows)
			assert.True(t, isMeasured, "%s, %s", w.name, name)
			assert.EqualValues(t, w.students, requests, "%s, %s", w.name, name)
		}
	}
}

func TestTruncatedRunIsCheckedAndMarked(t *testing.T) {
	config, _ := newSmallConfig(t)
	config.Work, config.Designs, config.Limit = []string{"grant"}, []string{"row-lock"}, time.Nanosecond
	report, err := Run(t.Context(), config)
	require.NoError(t, err)
	assert.EqualValues(t, config.Connections, report.Rows[0].Median.Answers)
	assert.Contains(t, report.Table(), "row-lock*")
	assert.Empty(t, report.Targets)
}

// cancelingWriter cancels a context after the first run.
type cancelingWriter context.CancelFunc

func (cancel cancelingWriter) Write(p []byte) (int, error) {
	if strings.Contains(string(p), "checked") {
		cancel()
	}
	return len(p), nil
}

func TestCancellationRemovesTemporaryFiles(t *testing.T) {
	config, dir := newSmallConfig(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	config.Progress = cancelingWriter(cancel)
	_, err := Run(ctx, config)
	require.ErrorIs(t, err, context.Canceled)
	assertDirectoryEmpty(t, dir)
}

func TestInvalidConfigIsRejected(t *testing.T) {
	for expectedError, change := range map[string]func(*Config){
		`no workload "grants"`:   func(c *Config) { c.Work = []string{"grants"} },
		`no design "redis"`:      func(c *Config) { c.Designs = []string{"redis"} },
		"mutex cannot run read":  func(c *Config) { c.Work, c.Designs = []string{"read"}, []string{"mutex"} },
		"queued cannot run term": func(c *Config) { c.Work, c.Designs = []string{"term"}, []string{"queued"} },
		"--runs":                 func(c *Config) { c.Runs = 0 },
		"--scale":                func(c *Config) { c.Scale = 0 },
		"--connections":          func(c *Config) { c.Connections = 0 },
	} {
		config, _ := newSmallConfig(t)
		change(&config)
		_, err := Run(t.Context(), config)
		assert.ErrorContains(t, err, expectedError)
	}
}

func TestCheckDetectsEachWrongResult(t *testing.T) {
	const granted, refused, unknown = http.StatusCreated, http.StatusConflict, http.StatusServiceUnavailable
	validCounts := func(n int) claimCounts { return claimCounts{n, n, n, n, n} }
	for name, c := range map[string]struct {
		statuses []int
		stored   claimCounts
		isValid  bool
	}{
		"two seats go to two of three":          {[]int{granted, granted, refused}, validCounts(2), true},
		"a failed request may have taken one":   {[]int{granted, unknown, refused}, validCounts(2), true},
		"a seat too many":                       {[]int{granted, granted, granted}, validCounts(3), false},
		"a grant without a row":                 {[]int{granted, granted, refused}, validCounts(1), false},
		"a row without a grant":                 {[]int{granted, refused, refused}, validCounts(2), false},
		"sold out while a seat is free":         {[]int{granted, refused, refused}, validCounts(1), false},
		"two claims that have the same number":  {[]int{granted, granted, refused}, claimCounts{2, 2, 1, 2, 2}, false},
		"two claims that have the same student": {[]int{granted, granted, refused}, claimCounts{2, 1, 2, 2, 2}, false},
	} {
		var samples []load.Sample
		for _, status := range c.statuses {
			samples = append(samples, load.Sample{Status: status})
		}
		err := c.stored.checkAgainst(countResponses(samples, make([]int, len(samples)), 2), 2)
		assert.Equal(t, c.isValid, err == nil, "%s: %v", name, err)
	}
}

func TestTargetsAreEvaluatedOnMedians(t *testing.T) {
	productMedians := computeMedians([]Metrics{{GrantsPerSecond: 1, P99Millis: 30}, {GrantsPerSecond: 900, P99Millis: 30}, {GrantsPerSecond: 120, P99Millis: 30}})
	assert.Equal(t, []TargetResult{
		{Work: "grant", Target: "grants/s against redis-db", Value: 12, Bound: 10, Unit: "×", Met: true},
		{Work: "grant", Target: "p99 against redis-db", Value: 0.3, Bound: 0.2, AtMost: true, Unit: "×"},
	}, evaluateTargets([]Row{
		{Work: "grant", Design: productName, Median: productMedians},
		{Work: "grant", Design: "redis-db", Median: Metrics{GrantsPerSecond: 10, P99Millis: 100}},
	}))
}
