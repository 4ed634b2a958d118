package chart

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
)

func TestNotifierRequiresAChannelAndHasExclusiveSecrets(t *testing.T) {
	const name = "firstcome/firstcome-notifier"
	assert.NotContains(t, filterByKind[appsv1.Deployment](t, renderChart(t, productionValues), "Deployment"), name)
	for _, channel := range []string{"fcm", "webhook", "kafka"} {
		assert.Contains(t, filterByKind[appsv1.Deployment](t, renderChart(t, productionValues, "--set", "notifier."+channel+".secret=s"), "Deployment"), name)
	}
	_, err := runHelmTemplate(t, productionValues, "--set", "notifier.email.secret=s")
	assert.ErrorContains(t, err, "--set notifier.email.from=")

	rendered := renderChart(t, allFeatureValues, "--set", "page.publicURL=https://seats.example.edu")
	assert.Equal(t, "https://seats.example.edu", collectEnvironment(t, rendered, name)["FIRSTCOME_PUBLIC_URL"])
	for variable, value := range map[string]string{
		"FIRSTCOME_SMTP": "smtp/uri", "FIRSTCOME_MAIL_FROM": "Registrar <seats@example.edu>", "FIRSTCOME_FCM_CREDENTIALS": "fcm/key.json",
		"FIRSTCOME_WEBHOOK": "hook/uri", "FIRSTCOME_WEBHOOK_SECRET": "hook/signing-secret", "FIRSTCOME_NOTIFY_KAFKA": "topic/uri",
	} {
		assert.Equal(t, value, collectEnvironment(t, rendered, name)[variable])
		assert.NotContains(t, collectEnvironment(t, rendered, issuerName), variable)
	}
}
