package auth

import (
	"github.com/golang-jwt/jwt/v5"

	"github.com/firstcome/firstcome/internal/campaign"
)

// readContact reads the email and locale claims. An invalid value is omitted and does not invalidate the token.
func readContact(claims jwt.MapClaims) (c campaign.Contact) {
	email, _ := claims["email"].(string)
	if verified := claims["email_verified"]; verified != false && verified != "false" && campaign.IsPlainAddress(email) {
		c.Email = email
	}
	c.Language, _ = claims["locale"].(string)
	return c.Sanitize()
}
