package auth_test

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/issuer/auth"
)

const (
	secret      = "the portal's secret, thirty-two bytes or more"
	otherSecret = "some other secret, thirty-two bytes or more"
)

type claims = jwt.MapClaims

// newValidClaims returns acceptable claims with the given changes. A nil value removes a claim.
func newValidClaims(changes claims) claims {
	all := claims{"sub": "20270001", "aud": auth.DefaultAudience, "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, changes)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	return all
}

func signToken(t *testing.T, method jwt.SigningMethod, key any, id string, c claims) string {
	t.Helper()
	token := jwt.NewWithClaims(method, c)
	if id != "" {
		token.Header["kid"] = id
	}
	signed, err := token.SignedString(key)
	require.NoError(t, err)
	return signed
}

func signPortalToken(t *testing.T, changes claims) string {
	return signToken(t, jwt.SigningMethodHS256, []byte(secret), "", newValidClaims(changes))
}

func newVerifier(t *testing.T, config auth.Config) *auth.Verifier {
	t.Helper()
	v, err := auth.New(config)
	require.NoError(t, err)
	return v
}

func TestSignAndVerifyRoundTrip(t *testing.T) {
	config := auth.Config{Secret: secret, Audience: "campus", StudentClaim: "number", GroupsClaim: "roles"}
	expected := auth.Identity{Student: "20270001", Groups: []string{"year-4"}}
	token, err := auth.Sign(config, expected, time.Hour)
	require.NoError(t, err)
	actual, err := newVerifier(t, config).Verify(t.Context(), token)
	require.NoError(t, err)
	assert.Equal(t, expected, actual)
}

func TestThePreviousSecretIsAcceptedWhileConfigured(t *testing.T) {
	token := signPortalToken(t, nil)
	_, err := newVerifier(t, auth.Config{Secret: otherSecret, PreviousSecret: secret}).Verify(t.Context(), token)
	require.NoError(t, err)
	_, err = newVerifier(t, auth.Config{Secret: otherSecret}).Verify(t.Context(), token)
	assert.ErrorContains(t, err, "signature")
}

func TestABadTokenIsRefusedWithItsReason(t *testing.T) {
	v := newVerifier(t, auth.Config{Secret: secret})
	for name, test := range map[string]struct{ token, reason string }{
		"empty":                  {"", "not a JWT"},
		"garbage":                {"a.b.c", "not a JWT"},
		"alg none":               {signToken(t, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, "", newValidClaims(nil)), "algorithm"},
		"HS512":                  {signToken(t, jwt.SigningMethodHS512, []byte(secret), "", newValidClaims(nil)), "algorithm"},
		"ES256 with no provider": {signToken(t, jwt.SigningMethodES256, newKey(t), "", newValidClaims(claims{"iss": ""})), "algorithm"},
		"just expired":           {signPortalToken(t, claims{"exp": time.Now().Unix() - 1}), "expired"},
		"no exp":                 {signPortalToken(t, claims{"exp": nil}), "exp"},
		"exp of zero":            {signPortalToken(t, claims{"exp": 0}), "exp"},
		"non-numeric exp":        {signPortalToken(t, claims{"exp": "never"}), "exp"},
		"not valid yet":          {signPortalToken(t, claims{"nbf": time.Now().Add(time.Hour).Unix()}), "not valid yet"},
		"no aud":                 {signPortalToken(t, claims{"aud": nil}), "aud"},
		"another aud":            {signPortalToken(t, claims{"aud": "library"}), "aud"},
		"no student":             {signPortalToken(t, claims{"sub": nil}), "missing"},
		"an empty student":       {signPortalToken(t, claims{"sub": ""}), "empty"},
		"a NUL in the student":   {signPortalToken(t, claims{"sub": "a\x00"}), "control character"},
		"a student of 10 kB":     {signPortalToken(t, claims{"sub": strings.Repeat("a", 10_000)}), "longer"},
		"an inexact number":      {signPortalToken(t, claims{"sub": int64(1<<53 + 1)}), "whole number"},
	} {
		t.Run(name, func(t *testing.T) {
			identity, err := v.Verify(t.Context(), test.token)
			require.ErrorContains(t, err, test.reason)
			assert.Zero(t, identity)
		})
	}
}

func TestTheStudentIsReadFromTheConfiguredClaim(t *testing.T) {
	for name, test := range map[string]struct {
		claim    string
		changes  claims
		expected string
	}{
		"sub is taken exactly":           {"sub", claims{"sub": " Kim"}, " Kim"},
		"another claim is folded":        {"upn", claims{"upn": " Kim@Example.EDU "}, "kim@example.edu"},
		"a number reads as its digits":   {"id", claims{"id": 202700010001}, "202700010001"},
		"sub is no fallback":             {"email", nil, ""},
		"email_verified is absent":       {"email", claims{"email": "k@x.edu"}, "k@x.edu"},
		"email_verified is false":        {"email", claims{"email": "k@x.edu", "email_verified": false}, ""},
		"email_verified as a string":     {"email", claims{"email": "k@x.edu", "email_verified": "false"}, ""},
		"email_verified ignored for sub": {"sub", claims{"email_verified": false}, "20270001"},
	} {
		t.Run(name, func(t *testing.T) {
			identity, err := newVerifier(t, auth.Config{Secret: secret, StudentClaim: test.claim}).Verify(t.Context(), signPortalToken(t, test.changes))
			assert.Equal(t, test.expected == "", err != nil, "%v", err)
			assert.Equal(t, test.expected, identity.Student)
		})
	}
}

func TestGroupsAreAListOrOneNameLessOneLeadingSlash(t *testing.T) {
	v := newVerifier(t, auth.Config{Secret: secret})
	for _, test := range []struct {
		claim    any
		expected []string
	}{
		{nil, nil}, {"/staff", []string{"staff"}}, {claims{"staff": true}, nil},
		{[]any{"/cs/year-4", "//a", 7, "b"}, []string{"cs/year-4", "/a", "b"}},
	} {
		identity, err := v.Verify(t.Context(), signPortalToken(t, claims{"groups": test.claim}))
		require.NoError(t, err)
		assert.Equal(t, test.expected, identity.Groups)
	}
}

func TestAnUnsafeConfigurationIsRefusedByTheNameOfItsVariable(t *testing.T) {
	for variable, config := range map[string]auth.Config{
		"no source of tokens":             {PreviousSecret: secret},
		"FIRSTCOME_TOKEN_SECRET needs":    {Secret: secret[:auth.MinSecretBytes-1]},
		"FIRSTCOME_TOKEN_SECRET_PREVIOUS": {Secret: secret, PreviousSecret: "short"},
		"FIRSTCOME_STUDENT_CLAIM":         {OIDCIssuer: "https://login.invalid"},
		"FIRSTCOME_OIDC_ISSUER":           {OIDCIssuer: "http://login.invalid", StudentClaim: "email"},
	} {
		_, err := auth.New(config)
		assert.ErrorContains(t, err, variable)
	}
}
