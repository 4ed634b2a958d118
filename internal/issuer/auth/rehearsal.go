package auth

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/firstcome/firstcome/internal/campaign"
)

const (
	// rehearsalHeader is {"alg":"EdDSA","typ":"firstcome-rehearsal"}, which no other token has.
	rehearsalHeader = "eyJhbGciOiJFZERTQSIsInR5cCI6ImZpcnN0Y29tZS1yZWhlYXJzYWwifQ."
	// rehearsalPrefix keeps a synthetic student from consuming a real one's rate limit.
	rehearsalPrefix = "rehearsal:"
)

// IsRehearsal reports whether a token claims to be signed with a campaign's own key.
func IsRehearsal(token string) bool { return strings.HasPrefix(token, rehearsalHeader) }

// SignRehearsal makes a token that works only for the campaign whose spec has the public key of private.
func SignRehearsal(private ed25519.PrivateKey, key campaign.Key, student string, validFor time.Duration) (string, error) {
	token := jwt.NewWithClaims(jwt.SigningMethodEdDSA, jwt.RegisteredClaims{
		Subject: student, Audience: []string{key.String()}, ExpiresAt: jwt.NewNumericDate(time.Now().Add(validFor)),
	})
	token.Header["typ"] = "firstcome-rehearsal"
	return token.SignedString(private)
}

var errNotRehearsal = errors.New("the token is not one for a rehearsal at this address")

// VerifyRehearsal checks a token against a campaign, which may be nil. Its bearer is in no group, and so never staff.
func VerifyRehearsal(token string, c *campaign.Campaign) (Identity, error) {
	if c == nil {
		return Identity{}, errNotRehearsal
	}
	public, err := base64.StdEncoding.DecodeString(c.Spec.RehearsalKey)
	if err != nil || len(public) != ed25519.PublicKeySize {
		return Identity{}, errNotRehearsal
	}
	var claims jwt.RegisteredClaims
	_, err = jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return ed25519.PublicKey(public), nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodEdDSA.Alg()}), jwt.WithAudience(c.Key.String()), jwt.WithExpirationRequired())
	student := rehearsalPrefix + claims.Subject
	if err != nil || campaign.CheckStudent(student) != nil {
		return Identity{}, errNotRehearsal
	}
	return Identity{Student: student, RehearsalKey: c.Spec.RehearsalKey}, nil
}
