package chaos

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/testenv"
)

func TestFindLeaksDetectsInjectedSecrets(t *testing.T) {
	code := campaign.NewCode()
	known := secrets{"the-ledger's-password", "the-gate's-password", map[string]bool{code: true}}
	findLeaks := func(t *testing.T, note, log string) string {
		path := filepath.Join(t.TempDir(), "log")
		require.NoError(t, os.WriteFile(path, []byte(log), 0o600))
		return strings.Join(known.findLeaks([]eventsv1.Event{{Note: "Opened"}, {Note: note}}, map[string]string{path: "issuer"}), "\n")
	}
	assert.Empty(t, findLeaks(t, "Closed", "Redis failed at 127.0.0.1:6379, request "+campaign.NewCode()))
	assert.Contains(t, findLeaks(t, "Closed", ""), "issuer's log is empty")

	for name, leak := range map[string]string{
		"the token secret":          testenv.Auth.Secret,
		"a student's token":         testenv.SignToken("s1", eligibleGroup),
		"PostgreSQL's password":     known.postgresPassword,
		"Redis's password":          known.redisPassword,
		"the webhook's key":         strings.TrimPrefix(testenv.WebhookSecret, "whsec_"),
		"the webhook's URL":         "http://127.0.0.1" + webhookPath,
		"PostgreSQL's URL":          "postgres://127.0.0.1/firstcome",
		"Redis's URL":               "redis://127.0.0.1",
		"Kafka's URL":               "kafka://127.0.0.1",
		"a code":                    code,
		"a code in an escaped path": "coupons%2Fdefault%2F" + code,
	} {
		t.Run(name, func(t *testing.T) {
			assert.Contains(t, findLeaks(t, "Closed", "started\nerror="+leak+"\nstopped\n"), "issuer's log shows a secret")
			assert.Contains(t, findLeaks(t, "Failed: "+leak, "started"), "an Event shows a secret")
		})
	}
}
