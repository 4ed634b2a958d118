package chart

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestThePageGetsItsSignInSettings(t *testing.T) {
	rendered := renderChart(t, productionValues, "--set", "tokens.oidcIssuer=https://login.example.edu,tokens.studentClaim=email",
		"--set", "page.publicURL=https://seats.example.edu,page.clientID=page,page.clientSecret.secret=oidc",
		"--set", "page.corsOrigins={https://a.example.edu,https://b.example.edu}")
	assert.Subset(t, collectEnvironment(t, rendered, issuerName), map[string]string{
		"FIRSTCOME_PUBLIC_URL": "https://seats.example.edu", "FIRSTCOME_OIDC_CLIENT_ID": "page",
		"FIRSTCOME_OIDC_CLIENT_SECRET": "oidc/client-secret", "FIRSTCOME_OIDC_SCOPES": "email,profile",
		"FIRSTCOME_CORS_ORIGINS": "https://a.example.edu,https://b.example.edu",
	})
	assert.NotContains(t, collectEnvironment(t, rendered, operatorName), "FIRSTCOME_OIDC_CLIENT_SECRET")

	_, err := runHelmTemplate(t, productionValues, "--set", "page.clientID=page")
	assert.ErrorContains(t, err, "page.publicURL")
}
