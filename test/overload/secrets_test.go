package overload

import (
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/issuer/auth"
	"github.com/firstcome/firstcome/internal/store"
	"github.com/firstcome/firstcome/internal/store/ledger"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

const debugLevel = "FIRSTCOME_LOG_LEVEL=debug"

func requireNoSecrets(t *testing.T, text string, secrets ...string) {
	t.Helper()
	for _, secret := range append(secrets, testenv.Auth.Secret) {
		require.NotEmpty(t, secret)
		assert.NotContains(t, text, secret)
	}
}

func TestNoSecretShowsInLogsMetricsOrErrorsWhileStoresFail(t *testing.T) {
	postgres, stack := startDedicatedPostgres(t)
	p := startReadyIssuer(t, stack.URLs, debugLevel)
	request := newClaimRequest(lecture, "a")
	code := p.Do(request).Claim().Code
	var output strings.Builder
	requireStatus := func(r load.Request, status int) {
		t.Helper()
		response := p.Do(r)
		assert.Equal(t, status, response.Status)
		output.WriteString(response.Body)
	}
	requireStatus(load.Request{Method: http.MethodPut, Path: request.Path, Token: request.Token + "AA"}, http.StatusUnauthorized)
	requireStatus(load.Request{Method: http.MethodPut, Path: request.Path + "?access_token=" + request.Token}, http.StatusUnauthorized)
	requireStatus(load.Request{Method: http.MethodGet, Path: "/" + code + "/" + request.Token}, http.StatusNotFound)
	requireStatus(load.Request{Method: http.MethodGet, Path: "/v1/campaigns?after=" + request.Token, Token: request.Token}, http.StatusBadRequest)

	stack.RedisServer.Kill()
	assert.Equal(t, code, p.Do(request).Claim().Code)
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.Zero(c, p.ReadMetric(t, "firstcome_gate_up")) })
	postgres.Kill()
	requireStatus(request, http.StatusServiceUnavailable)
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.Zero(c, p.ReadMetric(t, "firstcome_ledger_up")) })
	assert.NotContains(t, output.String(), "127.0.0.1", "responses must not contain store addresses")

	fmt.Fprint(&output, testenv.ScrapeMetrics(t, p.MetricsURL), p.readLog(t))
	assert.Contains(t, output.String(), "Redis failed")
	signature := request.Token[strings.LastIndex(request.Token, ".")+1:]
	requireNoSecrets(t, output.String(), signature, code, postgres.Password(), stack.RedisServer.Password(), "postgres://", "redis://")
}

func withPassword(t *testing.T, address, password string) string {
	t.Helper()
	u, err := url.Parse(address)
	require.NoError(t, err)
	u.User = url.UserPassword(u.User.Username(), password)
	return u.String()
}

func TestAWrongPasswordIsReportedButNotShown(t *testing.T) {
	const wrongPassword = "nearly-the-password"
	stack := newLectureStack(t, 10)
	redis := withPassword(t, stack.URLs.Redis, wrongPassword)
	for name, c := range map[string]struct {
		urls        store.URLs
		expectedLog string
	}{
		"PostgreSQL": {store.URLs{Postgres: withPassword(t, stack.URLs.Postgres, wrongPassword), Redis: stack.URLs.Redis}, "password authentication failed"},
		"Redis":      {store.URLs{Postgres: stack.URLs.Postgres, Redis: redis}, "WRONGPASS"},
		"Sentinel":   {store.URLs{Postgres: stack.URLs.Postgres, Redis: redis + "?master_name=m&password=" + wrongPassword}, "Redis failed"},
		"Cluster":    {store.URLs{Postgres: stack.URLs.Postgres, Redis: redis + "?cluster=true"}, "Redis failed"},
	} {
		t.Run(name, func(t *testing.T) {
			p := startIssuerProcess(t, c.urls, debugLevel)
			testenv.WaitUntil(t, func(collect *assert.CollectT) {
				p.SendClaimRequest(http.MethodPut, lecture, "a")
				assert.Contains(collect, p.readLog(collect), c.expectedLog)
			})
			requireNoSecrets(t, p.readLog(t), wrongPassword, "postgres://", "redis://")
		})
	}
}

func TestANotifierReportsEachFailingChannelWithoutItsSecrets(t *testing.T) {
	const secret, address = "hunter2", "kim@example.edu"
	stack, unusedAddress, log := newLectureStack(t, 10), testenv.FindFreeAddress(t), filepath.Join(t.TempDir(), "log")
	inbox := testenv.Must(localstack.StartInbox(t.Context(), t.TempDir(), nil, "--smtp-allowed-recipients", "^nobody@"))
	t.Cleanup(inbox.Kill)
	notifier := &process{log: log, child: testenv.Must(localstack.Start(localstack.Command{
		Path: binary, Args: []string{"notifier", "--metrics-listen="}, Log: log, Env: []string{
			debugLevel, "FIRSTCOME_POSTGRES=" + stack.URLs.Postgres,
			"FIRSTCOME_SMTP=" + inbox.SMTP(), "FIRSTCOME_MAIL_FROM=seats@example.edu",
			"FIRSTCOME_WEBHOOK_SECRET=" + testenv.WebhookSecret,
			fmt.Sprintf("FIRSTCOME_WEBHOOK=http://user:%s@%s/%[1]s?key=%[1]s", secret, unusedAddress),
			fmt.Sprintf("FIRSTCOME_NOTIFY_KAFKA=kafka://user:%s@%s/notifications", secret, unusedAddress),
			fmt.Sprintf(`FIRSTCOME_FCM_CREDENTIALS={"type": "service_account", "project_id": "p", "private_key": %q, "token_uri": "http://%s"}`, secret, unusedAddress),
		},
	}))}
	t.Cleanup(notifier.child.Kill)
	waitForLog := func(text string) {
		testenv.WaitUntil(t, func(c *assert.CollectT) { assert.Regexp(c, text, notifier.readLog(c)) })
	}
	waitForLog("the notifier is delivering")
	require.NoError(t, stack.Ledger.PutDevice(t.Context(), ledger.Device{Student: "kim", ID: "phone", Token: secret}))
	token := testenv.Must(auth.Sign(testenv.Auth, auth.Identity{Student: "kim", Email: address}, time.Hour))
	code := stack.StartIssuer(t).Do(load.Request{Method: http.MethodPut, Path: load.ClaimPath(lecture), Token: token}).Claim().Code
	for _, expectedLog := range []string{"not delivered.*email", "not delivered.*webhook", "not delivered.*fcm", "waiting for Kafka"} {
		waitForLog(expectedLog)
	}
	requireNoSecrets(t, notifier.readLog(t), secret, address, code, strings.TrimPrefix(testenv.WebhookSecret, "whsec_"), "postgres://")
}

// A password's special characters, if unescaped, turn the rest of it into a host,
// a database or an option, which errors would then quote.
func TestAMalformedURLIsRefusedWithoutBeingQuoted(t *testing.T) {
	const secret = "hunter2"
	stack, unusedAddress := testenv.NewWithoutSchema(t), testenv.FindFreeAddress(t)
	for _, pattern := range []string{
		"postgres://user:SECRET%zz@HOST/db",
		"postgres://user:SECRET/x@HOST/db",
		"postgres://user:x@HOST/SECRET@HOST/db",
		"postgres://user:x@SECRET@HOST/db",
		"postgres://user:SECRET@HOST/db?sslmode=SECRET",
		"host=127.0.0.1 password='SECRET",
		"redis://:SECRET%zz@HOST",
		"redis://:SECRET/x@HOST",
		"redis://:x@HOST#SECRET@HOST",
		"redis://:x@HOST?SECRET@HOST",
		"redis://HOST?master_name=m&password=x&SECRET",
		"redis://HOST?master_name=m&password=SECRET%zz",
		"redis://:SECRET@HOST?cluster=true&addr=SECRET",
	} {
		t.Run(pattern, func(t *testing.T) {
			urls, variable := stack.URLs, "FIRSTCOME_POSTGRES"
			address := strings.NewReplacer("SECRET", secret, "HOST", unusedAddress).Replace(pattern)
			if strings.HasPrefix(pattern, "redis") {
				urls.Redis, variable = address, "FIRSTCOME_REDIS"
			} else {
				urls.Postgres = address
			}
			// Open dials nothing, so a URL that is wrongly accepted is never dialed.
			_, err := urls.Open()
			require.Error(t, err)

			p := startIssuerProcess(t, urls, debugLevel)
			require.Error(t, p.child.Wait())
			assert.Contains(t, p.readLog(t), variable+" is not usable")
			requireNoSecrets(t, p.readLog(t), secret, unusedAddress)
		})
	}
}
