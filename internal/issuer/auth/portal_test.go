package auth_test

import (
	"encoding/base64"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/auth"
)

func TestAPortalTokenIsReadAsTheJWTPackageReadsIt(t *testing.T) {
	v, random := newVerifier(t, auth.Config{Secret: secret}), rand.New(rand.NewPCG(1, 2))
	parser := jwt.NewParser(jwt.WithValidMethods([]string{"HS256"}), jwt.WithAudience(auth.DefaultAudience), jwt.WithExpirationRequired())
	encode := base64.RawURLEncoding.EncodeToString
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	acceptedCount := 0
	for range 20_000 {
		header := pick(`{"alg":"HS256","typ":"JWT"}`, ` {"kid": "1", "alg": "HS256"}`, `{"alg":"HS256"}`, `{"alg":"none"}`, `{"alg":7}`, `{}`, `[`)
		payload := `{"sub":` + pick(`"kim"`, `"\uae40"`, `"김"`, `"\ud83d\ude00"`, `"\ud800"`, "\"\xff\"", `"a\u0000"`, `"a\/b"`, `"a","sub":"b"`, `null`) +
			`,"aud":` + pick(`"firstcome"`, `["library","firstcome"]`, `"library"`, `[]`) +
			`,"exp":` + pick(`4102444800`, `4.1024448e9`, `1`, `"4102444800"`) + pick(`}`, `}`, `,"nbf":4102444800}`, `,"x":{"sub":"lee"}}`, ``, `}}`)
		text := encode([]byte(header)) + "." + encode([]byte(payload))
		signature, err := jwt.SigningMethodHS256.Sign(text, []byte(pick(secret, secret, secret, otherSecret)))
		require.NoError(t, err)
		token := []byte(text + "." + encode(signature))
		if index := random.IntN(3 * len(token)); index < len(token) {
			token = slices.Replace(token, index, index+1, []byte(pick("", ".", "A", "=", "AA"))...)
		}

		expected := claims{}
		_, err = parser.ParseWithClaims(string(token), expected, func(*jwt.Token) (any, error) { return []byte(secret), nil })
		student, _ := expected["sub"].(string)
		if err != nil || campaign.CheckStudent(student) != nil {
			student = ""
		} else {
			acceptedCount++
		}
		identity, _ := v.Verify(t.Context(), string(token))
		require.Equal(t, student, identity.Student, "%s %s", header, payload)
	}
	require.Greater(t, acceptedCount, 100)
}

func BenchmarkAPortalToken(b *testing.B) {
	config := auth.Config{Secret: secret}
	v, err := auth.New(config)
	require.NoError(b, err)
	token, err := auth.Sign(config, auth.Identity{Student: "20270001"}, time.Hour)
	for b.Loop() {
		_, err = v.Verify(b.Context(), token)
	}
	require.NoError(b, err)
}
