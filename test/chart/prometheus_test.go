package chart

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

const prometheusConfig = `
rule_files: [%q]
scrape_configs:
  - job_name: firstcome-metrics
    scrape_interval: 1s
    honor_labels: true
    static_configs: [{targets: [%s], labels: {namespace: firstcome}}]
`

// prometheus is a real server that scrapes as the ServiceMonitor would. It starts only if the rule file is valid.
type prometheus struct {
	*testing.T
	client          *load.Client
	alerts, queries []rule
}

func startPrometheus(t *testing.T, targets ...string) *prometheus {
	t.Helper()
	program, err := localstack.Prometheus.InstallPinned(t.Context(), os.Stderr)
	require.NoError(t, err)
	rules, err := filepath.Abs(chart + "/files/alerts.yaml")
	require.NoError(t, err)
	dir, address := t.TempDir(), testenv.FindFreeAddress(t)
	config := fmt.Appendf(nil, prometheusConfig, rules, strings.ReplaceAll(strings.Join(targets, ", "), "http://", ""))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "prometheus.yml"), config, 0o644))
	testenv.RunInBackground(t, func(ctx context.Context) error {
		server := exec.CommandContext(ctx, program, "--web.listen-address", address, "--log.level", "warn")
		server.Dir, server.Stderr = dir, t.Output()
		return server.Run()
	})
	p := &prometheus{T: t}
	p.alerts, p.queries = loadChartRules(t)
	p.client, err = load.NewClient("http://" + address)
	require.NoError(t, err)
	t.Cleanup(p.client.Close)
	return p
}

// countSeries counts the series that a query gives.
func (p *prometheus) countSeries(t require.TestingT, query string) int {
	response := p.client.Do(load.Request{Method: http.MethodGet, Path: "/api/v1/query?query=" + url.QueryEscape(query)})
	var reply struct {
		Status string
		Data   struct{ Result []json.RawMessage }
	}
	require.NoError(t, json.Unmarshal([]byte(response.Body), &reply), "%+v", response)
	require.Equal(t, "success", reply.Status, "%s: %s", query, response.Body)
	return len(reply.Data.Result)
}

func (p *prometheus) waitForPanelData() {
	p.Helper()
	testenv.WaitUntil(p, func(c *assert.CollectT) {
		for _, query := range p.queries {
			require.Positive(c, p.countSeries(c, query.Expr), query.Expr)
		}
	})
}

// waitForAlerts waits until each named alert's expression matches isFiring. It ignores the "for" duration.
func (p *prometheus) waitForAlerts(isFiring bool, names ...string) {
	p.Helper()
	testenv.WaitUntil(p, func(c *assert.CollectT) {
		for _, name := range names {
			i := slices.IndexFunc(p.alerts, func(alert rule) bool { return alert.Alert == name })
			require.NotEqual(c, -1, i, name)
			assert.Equal(c, isFiring, p.countSeries(c, p.alerts[i].Expr) > 0, name)
		}
	})
}
