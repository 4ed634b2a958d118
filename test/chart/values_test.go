package chart

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/dev/localstack"
)

func TestMissingSettingsFailTogetherWithTheirFixes(t *testing.T) {
	_, err := runHelmTemplate(t, nil)
	for _, setting := range []string{"image.repository", "postgres.secret", "redis.secret", "tokens.secret"} {
		assert.ErrorContains(t, err, "--set "+setting+"=")
	}
}

func TestInconsistentSettingsFailWithAdvice(t *testing.T) {
	for settings, expectedAdvice := range map[string]string{
		"tokens.oidcIssuer=https://login.example.edu":               "--set tokens.studentClaim=",
		"evaluation.enabled=true":                                   "--set evaluation.secret=",
		"evaluation.enabled=true,evaluation.secret=s":               "--set evaluation.enabled=false",
		"ingress.enabled=true":                                      "--set ingress.host=",
		"httpRoute.enabled=true":                                    "httpRoute.parentRefs[0].name=",
		"service.nodePort=30080":                                    "--set service.type=NodePort",
		"autoscaling.enabled=true,autoscaling.minReplicas=11":       "raise autoscaling.maxReplicas",
		"networkPolicy.enabled=true,monitoring.serviceMonitor=true": "networkPolicy.metricsFrom",
	} {
		_, err := runHelmTemplate(t, productionValues, "--set", settings)
		assert.ErrorContains(t, err, expectedAdvice, settings)
	}
}

func TestTheSchemaRefusesUnknownAndMistypedValues(t *testing.T) {
	for _, setting := range []string{
		"replicas=3", "issuer.replica=3", "operator.drainSeconds=1", "postgres.password=x", "evaluation.redis.tag=8",
		"issuer.resources.limit.memory=1Gi", "issuer.replicas=many", "issuer.drainSeconds=5s", "issuer.maxConnections=0",
		"postgres.secret=postgres://host/database", "watchNamespaces=courses", "image.digest=latest", "service.type=Ingress",
	} {
		_, err := runHelmTemplate(t, productionValues, "--set", setting)
		require.ErrorContains(t, err, "schema", setting)
		name, _, _ := strings.Cut(strings.ReplaceAll(setting, "=", "."), ".")
		assert.ErrorContains(t, err, name)
	}
}

func TestRendersAreIdenticalAndHoldNoSecret(t *testing.T) {
	for _, values := range [][]string{productionValues, evaluationValues, allFeatureValues} {
		first, err := runHelmTemplate(t, values)
		require.NoError(t, err)
		second, err := runHelmTemplate(t, values)
		require.NoError(t, err)
		assert.Equal(t, first, second)
		assert.NotContains(t, first, "kind: Secret")
		assert.NotRegexp(t, `://\w*:[^$@\s]+@`, first, "a password in a URL")

		_, err = runTool(t, localstack.Helm, append([]string{"lint", "--strict", chart}, values...)...)
		assert.NoError(t, err)
	}
}
