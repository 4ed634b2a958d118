package testenv

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"testing"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/issuer"
	"github.com/firstcome/firstcome/internal/issuer/auth"
	"github.com/firstcome/firstcome/internal/monitoring"
	"github.com/firstcome/firstcome/internal/tool/load"
)

// Auth is the tests' token configuration.
var Auth = auth.Config{Secret: "a secret that only the tests use, of ample length"}

// SignToken signs a token for a student.
func SignToken(student string, groups ...string) string {
	token, err := auth.Sign(Auth, auth.Identity{Student: student, Groups: groups}, time.Hour)
	if err != nil {
		panic(err)
	}
	return token
}

// Configure applies spec and preloads the campaign's gate, as the operator would.
func (s *Stack) Configure(t testing.TB, key campaign.Key, spec campaign.Spec) *campaign.Campaign {
	t.Helper()
	c, err := s.ApplySpec(t.Context(), key, spec)
	require.NoError(t, err)
	return c
}

// Issuer is an issuer in the test's own process.
type Issuer struct {
	*load.Client
	URL, MetricsURL string
	Stop            func()
}

// StartIssuer starts an issuer and waits until it serves. It has no rate limit unless an option sets one.
func (s *Stack) StartIssuer(t testing.TB, options ...func(*issuer.Config)) *Issuer {
	t.Helper()
	serving := make(chan net.Addr, 1)
	config := issuer.Config{
		Stores: s.URLs, Auth: Auth, Listen: "127.0.0.1:0", Monitoring: monitoring.Config{Listen: FindFreeAddress(t)},
		OnServing: func(address net.Addr) { serving <- address },
	}
	for _, option := range options {
		option(&config)
	}
	i := &Issuer{MetricsURL: "http://" + config.Monitoring.Listen}
	i.Stop = RunInBackground(t, func(ctx context.Context) error { return issuer.Run(ctx, config) })
	select {
	case address := <-serving:
		i.URL = "http://" + address.String()
	case <-time.After(DefaultTimeout):
		t.Fatal("the issuer did not start")
	}
	var err error
	i.Client, err = load.NewClient(i.URL)
	require.NoError(t, err)
	t.Cleanup(i.Close)
	return i
}

// FindFreeAddress returns a loopback address that nothing listens on.
func FindFreeAddress(t testing.TB) string {
	t.Helper()
	port, err := localstack.FindFreePort()
	require.NoError(t, err)
	return fmt.Sprintf("127.0.0.1:%d", port)
}

// SendClaimRequest sends one student's request about their claim.
func (i *Issuer) SendClaimRequest(method string, key campaign.Key, student string) load.Response {
	return i.Do(load.Request{Method: method, Path: load.ClaimPath(key), Token: SignToken(student)})
}

// ScrapeMetrics reads the metrics that are served under a URL.
func ScrapeMetrics(t testing.TB, url string) map[string]*dto.MetricFamily {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url+"/metrics", nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	require.NoError(t, err)
	return families
}

// ReadMetric returns the sum of all series of the counter or gauge name.
func (i *Issuer) ReadMetric(t testing.TB, name string) (sum int) {
	t.Helper()
	family := ScrapeMetrics(t, i.MetricsURL)[name]
	require.NotNil(t, family, "no metric %s", name)
	for _, metric := range family.GetMetric() {
		sum += int(metric.GetCounter().GetValue() + metric.GetGauge().GetValue())
	}
	return sum
}
