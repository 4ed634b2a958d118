package issuer_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer"
	"github.com/firstcome/firstcome/internal/issuer/auth"
	"github.com/firstcome/firstcome/internal/store/ledger"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

func TestMain(m *testing.M) { testenv.Main(m.Run) }

var lecture = campaign.Key{Namespace: "default", Name: "lecture"}

func getStatus(t *testing.T, url, path string) int {
	t.Helper()
	client, err := load.NewClient(url)
	require.NoError(t, err)
	defer client.Close()
	return client.Do(load.Request{Method: http.MethodGet, Path: path}).Status
}

func TestAnIssuerNeedsASourceOfTokens(t *testing.T) {
	assert.ErrorContains(t, issuer.Run(t.Context(), issuer.Config{}), "FIRSTCOME_TOKEN_SECRET")
}

func TestAnIssuerWithAnotherStudentClaimDoesNotStart(t *testing.T) {
	stack := testenv.NewWithoutSchema(t)
	stack.StartIssuer(t)
	err := issuer.Run(t.Context(), issuer.Config{
		Stores: stack.URLs, Listen: "127.0.0.1:0", Auth: auth.Config{Secret: testenv.Auth.Secret, StudentClaim: "email"},
	})
	require.ErrorIs(t, err, ledger.ErrIncompatible)
	assert.ErrorContains(t, err, `FIRSTCOME_STUDENT_CLAIM is "email" here, but its claims were made with "sub"`)
}

func TestADrainingIssuerIsUnreadyButStillResponds(t *testing.T) {
	stack := testenv.New(t)
	stack.Configure(t, lecture, campaign.Spec{Capacity: 1})
	i := stack.StartIssuer(t, func(c *issuer.Config) { c.DrainPeriod = 3 * time.Second })
	for _, url := range []string{i.URL, i.MetricsURL} {
		assert.Equal(t, http.StatusOK, getStatus(t, url, "/healthz"))
		assert.Equal(t, http.StatusOK, getStatus(t, url, "/readyz"))
	}
	assert.Equal(t, http.StatusNotFound, getStatus(t, i.URL, "/metrics"))

	go i.Stop()

	testenv.WaitUntil(t, func(c *assert.CollectT) {
		assert.Equal(c, http.StatusServiceUnavailable, getStatus(t, i.URL, "/readyz"))
	})
	assert.Equal(t, http.StatusOK, getStatus(t, i.MetricsURL, "/healthz"))
	assert.Equal(t, http.StatusCreated, i.SendClaimRequest(http.MethodPut, lecture, "a").Status)
}
