package auth

import (
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"

	"github.com/firstcome/firstcome/internal/campaign"
)

func TestOnlyAPlainAddressThatIsNotMarkedUnverifiedIsKept(t *testing.T) {
	const address = "a+seats@example.edu"
	assert.Equal(t, campaign.Contact{Email: address, Language: "ko"}, readContact(jwt.MapClaims{"email": address, "locale": "ko"}))
	assert.Equal(t, address, readContact(jwt.MapClaims{"email": address, "email_verified": true}).Email)
	for _, claims := range []jwt.MapClaims{
		{},
		{"email": address, "email_verified": false},
		{"email": address, "email_verified": "false"},
		{"email": "A <a@example.edu>"},
		{"email": "a@example.edu, b@example.edu"},
		{"email": strings.Repeat("a", 250) + "@example.edu", "locale": strings.Repeat("k", 65)},
		{"email": "a\x00@example.edu", "locale": "k\x00"},
		{"email": 1, "locale": 1},
	} {
		assert.Zero(t, readContact(claims), claims)
	}
}
